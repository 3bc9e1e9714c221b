#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "libklog/client/consumer.h"

namespace klog {

class Transactions;

/// For each partition, the offset of the next record to read.
using Positions = std::map<TopicPartition, Offset>;

/// A commit of this offset counts as no commit, since Kafka's protocol cannot tell the two apart. With any
/// other negative offset, such as the -2 that some clients commit for "earliest", a partition is read from
/// its start.
constexpr Offset no_commit{-1};

/// A consumer that is a member of a group, and gets only the partitions assigned to it. Call
/// seek_to_committed() on each cursor that poll() adds. Any poll() may hand partitions to other members, so
/// commit before it. A poll() may also end its wait without a change.
class GroupConsumer : public Consumer {
 public:
  /// Moves a cursor that poll() has added to where the group stands. It may need the partition's leader, so
  /// it is apart from poll(), and can be run within Cursor::try_for().
  virtual void seek_to_committed(Cursor& /*cursor*/) {}
  /// Commits offsets of partitions that this member holds.
  virtual void commit(const Positions& positions) = 0;
  /// Whether, at the last poll(), the member had all its assigned partitions and no partition was without an
  /// owner.
  virtual bool is_settled() const = 0;
  /// Makes the commits durable, and gives the partitions up. Call nothing afterwards.
  virtual void leave() = 0;
  /// For a caller that cannot commit everything before each poll(). poll() calls `finish` just before it
  /// hands partitions to other members. `finish` may wait, and commit.
  virtual void before_handover(std::function<void()> finish) = 0;
  /// Makes poll() end its wait while `bell` is readable. Unlike an interrupt, that cuts no retry short.
  virtual void wake_on(int bell) = 0;

  // The rest is for a member with GroupOptions::commits_in_transactions, and for partitions that it holds.

  /// The id of the topic as the member reads it. It is empty if the topic has none.
  virtual std::string topic_id(const TopicPartition& id) const = 0;
  /// Reads the group's commit anew, once no open transaction is about to change it.
  virtual std::optional<OffsetCommit> read_commit(const TopicPartition& id) = 0;
  /// Whether the partition's end is at least `offset`.
  virtual bool has_reached(const TopicPartition& id, Offset offset) = 0;
  /// Commits with metadata, which the partition's later commits keep. Unless that is empty, the commit is
  /// durable at once. Returns false if the member has lost the partition.
  virtual bool commit_with_metadata(const TopicPartition& id, Offset offset, const std::string& metadata) = 0;
  /// Adds an offset to the open transaction, which is in the group's directory or cluster, and commits that.
  virtual void commit_within(Transactions& transactions, const TopicPartition& id, Offset offset) = 0;
  /// For a position that is stored elsewhere, and must not get ahead of the disk either.
  virtual void make_durable_below(const TopicPartition& /*id*/, Offset /*offset*/) {}
};

/// Where a group begins in a target in which it has committed nothing. Any other partition without a commit
/// is read from its start.
enum class OffsetReset {
  earliest,
  latest,
  fail,  ///< Throws an ErrorCode::condition_failed, also for a position whose records have been deleted.
};

/// Throws the error of OffsetReset::fail for a group that has committed nothing in `target`.
[[noreturn]] void fail_new_group(const std::string& group, const Target& target);
/// Reports a committed offset beyond the log's end, by an error under OffsetReset::fail and otherwise by a
/// notice. After the notice, the caller reads the partition from its start.
void report_commit_beyond_end(const TopicPartition& id, Offset committed, Offset end, OffsetReset reset,
                              const Notify& notify);

struct GroupOptions {
  std::string name;
  OffsetReset reset = OffsetReset::earliest;
  /// If not set, all partitions are read from the group's offsets, and nothing is joined or written.
  bool commits = true;
  /// The member ends its predecessors' transactions itself, so it does not wait for their offsets when it
  /// gets a partition. Its commits keep the metadata that it found then.
  bool commits_in_transactions = false;
};

/// The targets must lie in one log directory or cluster. A target that stands for all of it leaves out the
/// internal topics.
std::unique_ptr<GroupConsumer> make_group_consumer(FileSystem& fs, const std::vector<Target>& targets,
                                                   const ConsumerOptions& options, const GroupOptions& group);

}  // namespace klog
