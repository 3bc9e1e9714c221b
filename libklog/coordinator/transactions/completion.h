#pragma once

#include <atomic>
#include <mutex>

#include "libklog/coordinator/transactions/transaction_rules.h"
#include "libklog/replication/partition/delayed_operation.h"

namespace klog {

/// A decided transaction on the way to its markers. Its shard, the MarkerSender and the requests that wait
/// for it share it, and any thread may call it.
class Completion {
 public:
  Completion(StoredTransaction decision, LeaderEpoch coordinator_epoch)
      : decision_(std::move(decision)), coordinator_epoch_(coordinator_epoch) {}

  const StoredTransaction& decision() const { return decision_; }
  LeaderEpoch coordinator_epoch() const { return coordinator_epoch_; }

  /// Call it once the decision is durable. Returns true for the one caller who is to send the markers.
  bool begin() { return !has_begun_.exchange(true); }
  bool has_begun() const { return has_begun_; }
  /// The shard has gone. The next coordinator sends the markers again.
  void abandon() { is_abandoned_ = true; }
  bool is_abandoned() const { return is_abandoned_; }

  void note_marker(const TopicPartition& id) {
    const std::scoped_lock guard(mutex_);
    unmarked_.erase(id);
  }
  /// The partitions that are not known to have their marker.
  std::set<TopicPartition> unmarked() const {
    const std::scoped_lock guard(mutex_);
    return unmarked_;
  }
  bool has_all_markers() const {
    const std::scoped_lock guard(mutex_);
    return has_begun_ && unmarked_.empty();
  }

  /// Calls `action` after end(), or at the deadline. It must not block.
  void await(Executor& timers, Deadline deadline, std::function<void()> action) {
    std::unique_lock guard(mutex_);
    if (has_ended_) {
      guard.unlock();
      return action();
    }
    std::erase_if(waiting_, [](const auto& waiter) { return has_passed(waiter.first); });
    const auto done = [action = std::move(action)](const Outcome& /*either*/) { action(); };
    waiting_.emplace_back(deadline, DelayedOperation::start(timers, {}, deadline, done));
  }

  void end() {
    std::unique_lock guard(mutex_);
    has_ended_ = true;
    const auto waiting = std::exchange(waiting_, {});
    guard.unlock();
    for (const auto& [deadline, done] : waiting) done({});
  }

 private:
  const StoredTransaction decision_;
  const LeaderEpoch coordinator_epoch_;
  std::atomic<bool> has_begun_ = false;
  std::atomic<bool> is_abandoned_ = false;

  mutable std::mutex mutex_;
  std::set<TopicPartition> unmarked_ = decision_.partitions;
  std::vector<std::pair<Deadline, DelayedOperation::Done>> waiting_;
  bool has_ended_ = false;
};

}  // namespace klog
