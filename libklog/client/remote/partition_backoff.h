#pragma once

#include <set>

#include "libklog/client/remote/cluster.h"

namespace klog {

/// Tracks the partitions whose requests have failed. Each sits out a pause before its next try, while the
/// other partitions go on. All share one pause, which grows until one of them recovers.
template <typename Key>
class PartitionBackoff {
 public:
  explicit PartitionBackoff(Cluster& cluster) : cluster_(cluster) {}

  /// Pauses the partition. Throws if the failures have outlasted the time for retries.
  void note_failure(const Key& partition, const RetriableError& error) {
    if (paused_.empty()) pause_end_ = cluster_.schedule_retry(error, outage_);
    paused_.insert(partition);
    failing_.insert(partition);
  }
  /// The partition has had a good answer, or is no longer wanted.
  void note_success(const Key& partition) {
    if (failing_.erase(partition) > 0) outage_ = {};
  }

  /// No partition is wanted any longer.
  void clear() {
    paused_.clear();
    failing_.clear();
    pause_end_ = no_deadline;
    outage_ = {};
  }

  bool is_paused(const Key& partition) const { return paused_.contains(partition); }
  /// Whether some partition has had no good answer since its last failure.
  bool has_failing() const { return !failing_.empty(); }
  const std::set<Key>& failing() const { return failing_; }
  /// When the paused partitions may try again, or no_deadline if none is paused.
  Deadline pause_end() const { return pause_end_; }

  /// Ends the pause if its time is over. The next tries then use fresh metadata.
  void resume_if_due() {
    if (!has_passed(pause_end_)) return;
    paused_.clear();
    pause_end_ = no_deadline;
    cluster_.forget_leaders();
  }

 private:
  Cluster& cluster_;
  std::set<Key> paused_;
  std::set<Key> failing_;
  Deadline pause_end_ = no_deadline;
  Cluster::Outage outage_;
};

}  // namespace klog
