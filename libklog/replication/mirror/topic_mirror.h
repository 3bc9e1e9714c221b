#pragma once

#include <deque>
#include <map>
#include <set>

#include "libklog/replication/mirror/partition_mirror.h"

namespace klog {

/// Copies one topic, in transactions that hold the records together with the positions after them. The topic
/// has a transactional id of its own, so a second mirror of it fences the first. After any error, only
/// was_taken_over() may be called: a new object finds out what has been committed.
class TopicMirror {
 public:
  TopicMirror(MirrorContext& context, MirrorWriter& writer, MirrorRoute route)
      : context_(context), writer_(writer), route_(std::move(route)) {}
  TopicMirror(const TopicMirror&) = delete;
  TopicMirror& operator=(const TopicMirror&) = delete;

  /// Fences the topic's last mirror, reads its positions, and stores them as this process's.
  void claim(const std::vector<PartitionPlan>& plans, const TopicCursors& cursors);

  void wake(int32_t partition);
  void wake_all();
  bool has_work() const { return !ready_.empty(); }
  bool has_ended() const { return ended_ == partitions_.size(); }

  /// Runs one transaction, of about a second at most.
  void copy();
  /// Closes the destination's files or connections until the next copy().
  void rest();

  /// Nothing for a partition that is not mirrored.
  std::optional<Offset> translate(int32_t partition, Offset committed);

  /// After a TransactionFenced, tells another mirror from a timeout or a failover.
  bool was_taken_over();

 private:
  void open_sink();
  void forget_deleted_records();
  void write_records();
  void take_steps(BatchForwarder& forwarder, size_t width, Deadline commit_due);
  bool may_go_on(Deadline commit_due) const;
  void end_turn(int32_t number);
  void transact(const std::function<void()>& write);
  std::string latest_owner();

  MirrorContext& context_;
  MirrorWriter& writer_;
  const MirrorRoute route_;
  std::unique_ptr<BatchSink> sink_;
  std::map<int32_t, PartitionMirror> partitions_;
  std::deque<int32_t> ready_;    ///< The partitions that may have more, in the order of their turns.
  std::set<int32_t> touched_;    ///< The partitions whose position may have changed since the last commit.
  std::deque<int32_t> in_turn_;  ///< The partitions whose turn has begun. They are not in ready_.
  int64_t new_runs_ = 0;         ///< Of all partitions, in the open transaction.
  size_t ended_ = 0;
  int32_t first_partition_ = 0;
  std::string earlier_owner_;
  Deadline forgetting_due_;
};

}  // namespace klog
