#pragma once

#include <functional>
#include <map>

#include "libklog/client/group_admin.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// Brings the offsets that groups have committed at a source into the copy's own __consumer_offsets.
class GroupMirror {
 public:
  using Snapshot = std::map<std::string, Positions>;

  GroupMirror(LogDirectory directory, Target source, Notify notify)
      : directory_(std::move(directory)), source_(std::move(source)), notify_(std::move(notify)) {}

  /// Taken before the records are copied, it points at none that the copy will lack.
  Snapshot fetch();
  /// Those of the partitions that `is_copied`, each at most as far as the copy goes. A group that cannot be
  /// changed, as it has members here, is passed to `failed`.
  void store(const Snapshot& snapshot, const std::function<bool(const TopicPartition&)>& is_copied,
             const std::function<void(const Error&)>& failed);

 private:
  LogDirectory directory_;
  Target source_;
  Notify notify_;
  std::unique_ptr<GroupAdmin> source_groups_;
  Snapshot stored_;
};

}  // namespace klog
