#pragma once

#include <array>
#include <map>
#include <mutex>

#include "libklog/broker/catalog/served_topic.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// Keeps a directory's topics parsed. It looks at their files' times on every call, so what a local tool
/// changes counts at once. Any thread may call it.
class TopicCache {
 public:
  explicit TopicCache(LogDirectory directory) : directory_(std::move(directory)) {}

  /// Null if there is no such topic.
  std::shared_ptr<const ServedTopic> find(const std::string& name);

 private:
  using Stamp = std::pair<FileId, FileTime>;
  struct Entry {
    std::array<Stamp, 3> stamps;
    std::shared_ptr<const ServedTopic> served;
  };

  Stamp stamp_of(const Path& path) const;

  LogDirectory directory_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace klog
