#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "libklog/broker/refusal.h"
#include "libklog/broker/topic_cache.h"
#include "libklog/broker/workers.h"
#include "libklog/storage/partition/idempotent_writer.h"

namespace klog {

/// What all appenders share.
struct AppendContext {
  LogDirectory directory;
  WriteClaim claim;
  Notify log;
  Workers& syncers;
};

/// Writes the batches of all connections to one partition, with one sync for all who wait. Any thread may
/// call it.
class Appender : public std::enable_shared_from_this<Appender> {
 public:
  struct Stored {
    Offset base_offset{-1};
    Timestamp append_time = no_timestamp;
    Offset log_start{-1};
  };

  /// Called once, on any thread.
  using Done = std::function<void(const Outcome& outcome, const Stored& stored)>;

  Appender(const AppendContext& context, TopicPartition id, std::string topic_id)
      : context_(context), id_(std::move(id)), topic_id_(std::move(topic_id)) {}

  const std::string& topic_id() const { return topic_id_; }

  /// If the batch is not stored, it throws instead of calling `done`. Without `awaits_sync`, the sync follows
  /// within a second.
  void append(const ServedTopic& topic, std::span<char> batch, bool awaits_sync, Done done);

  /// Syncs, and gives up its files until the next append. Returns false if it is in use, unless `waits`.
  bool close(bool waits);

 private:
  using Guard = std::unique_lock<std::mutex>;

  void open(const ServedTopic& topic);
  Offset log_start();
  void sync_while_needed();
  void sync(Guard& guard, int64_t snapshot_after_bytes, bool lets_others_append);

  const AppendContext& context_;
  TopicPartition id_;
  std::string topic_id_;

  std::mutex mutex_;
  std::condition_variable sync_has_ended_;
  std::unique_ptr<IdempotentWriter> writer_;
  std::vector<std::pair<Done, Stored>> waiting_;
  bool is_dirty_ = false;
  bool is_syncing_ = false;
  bool has_sync_task_ = false;
  bool has_sync_timer_ = false;
  Offset log_start_;
  Deadline log_start_is_stale_;
};

}  // namespace klog
