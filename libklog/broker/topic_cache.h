#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// A topic as the broker serves it.
struct ServedTopic {
  Topic topic;
  TopicSettings settings;
  bool syncs_before_ack;
  /// -1 for a topic that Kafka wrote: its batches have epochs that only Kafka's controller can explain.
  LeaderEpoch leader_epoch;
};

/// Keeps topics parsed. It looks at their files' times on every call, so what a local tool changes counts at
/// once. Any thread may call it.
class TopicCache {
 public:
  explicit TopicCache(LogDirectory directory) : directory_(std::move(directory)) {}

  /// Null if there is no such topic.
  std::shared_ptr<const ServedTopic> find(const std::string& name);
  /// That is an ErrorCode::not_found here.
  std::shared_ptr<const ServedTopic> get(const std::string& name);
  /// So is a partition that it does not have.
  std::shared_ptr<const ServedTopic> get(const TopicPartition& id);

  std::map<std::string, std::string> names_by_id();

 private:
  using Stamp = std::pair<FileId, FileTime>;

  struct Entry {
    Stamp topic_file;
    Stamp defaults_file;
    std::shared_ptr<const ServedTopic> served;
  };

  Stamp stamp_of(const Path& path) const;

  LogDirectory directory_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

/// Throws the ErrorCode::not_found for a partition that `topic` does not have.
void check_partition(const ServedTopic& topic, int32_t partition);

/// Refuses a client that knows of another leader epoch. -1 on either side is not checked.
void check_leader_epoch(const ServedTopic& topic, LeaderEpoch known_to_client);

}  // namespace klog
