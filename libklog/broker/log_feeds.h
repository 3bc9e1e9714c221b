#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "libklog/base/descriptor.h"
#include "libklog/broker/catalog/served_topic.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// Someone who waits for any of several partitions to change.
class FeedListener {
 public:
  virtual ~FeedListener() = default;

  /// On any thread. It must not block.
  virtual void wake() = 0;
};

struct LogExtent {
  Offset start;
  Offset stable;          ///< Where the oldest open transaction begins, or else `high_watermark`.
  Offset high_watermark;  ///< Outside a cluster, `end`.
  Offset end;
  bool is_damaged = false;  ///< Near its end.
};

LogExtent find_extent(const Partition& partition);

/// News of one partition, whoever writes to it. Any thread may call it.
class LogFeed {
 public:
  LogFeed(Partition partition, std::string topic_id)
      : partition_(std::move(partition)), topic_id_(std::move(topic_id)) {}

  const Partition& partition() const { return partition_; }
  const std::string& topic_id() const { return topic_id_; }

  /// Without any I/O while nothing changes. It can be a moment behind; listeners are then about to be woken.
  LogExtent extent();

  /// The listener is woken at the next change, once.
  void listen(const std::shared_ptr<FeedListener>& listener);
  void changed();

 private:
  friend class LogFeeds;

  Partition partition_;
  std::string topic_id_;
  std::mutex mutex_;
  bool is_watched_ = false;
  uint64_t changes_ = 0;
  std::optional<LogExtent> extent_;
  std::vector<std::weak_ptr<FeedListener>> listeners_;
};

/// The feeds of the partitions that clients read, and the thread that watches their directories.
class LogFeeds {
 public:
  LogFeeds(LogDirectory directory, const Notify& log);
  ~LogFeeds();

  std::shared_ptr<LogFeed> of(const ServedTopic& topic, int32_t partition);

  /// The server's own appends need not wait for the kernel to tell of them.
  void changed(const TopicPartition& id);
  /// The topic has been deleted.
  void forget(const std::string& topic);

 private:
  void watch(const Notify& log);
  void begin_watching(Watcher& watcher, std::vector<std::shared_ptr<LogFeed>>& feeds);

  LogDirectory directory_;
  std::mutex mutex_;
  std::map<TopicPartition, std::shared_ptr<LogFeed>> feeds_;
  std::vector<std::shared_ptr<LogFeed>> new_feeds_;
  bool is_stopping_ = false;
  Descriptor doorbell_;
  std::thread thread_;
};

}  // namespace klog
