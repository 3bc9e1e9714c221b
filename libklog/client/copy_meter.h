#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "libklog/base/types.h"

namespace klog {

/// How far one partition's copy has come.
struct CopyProgress {
  TopicPartition id;
  Offset end = {};
  std::optional<Offset> source_end = {};  ///< From the source's last answer.
  int64_t bytes = 0;                      ///< Copied by this process.

  std::optional<int64_t> lag() const {
    return source_end ? std::optional(OffsetRange{end, *source_end}.size()) : std::nullopt;
  }
};

/// The progress that klog-replicate and klog-mirror report and export as metrics. Any thread may call it.
class CopyMeter {
 public:
  /// Sorted by topic and partition.
  std::vector<CopyProgress> partitions() const;
  /// Whether the topic has partitions here, and the source has answered for each.
  bool has_heard_of_all(const std::string& topic) const;
  /// Includes the partitions that are no longer followed.
  int64_t total_bytes() const;

  /// Adds `progress.bytes` to the count. Without a `source_end`, the last known one stays.
  void note(const CopyProgress& progress);
  void forget(const TopicPartition& id);

 private:
  mutable std::mutex mutex_;
  std::map<TopicPartition, CopyProgress> partitions_;
  int64_t total_bytes_ = 0;
};

}  // namespace klog
