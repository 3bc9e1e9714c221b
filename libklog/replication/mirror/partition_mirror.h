#pragma once

#include <optional>
#include <vector>

#include "libklog/replication/mirror/batch_forwarder.h"
#include "libklog/replication/mirror/mirror_writer.h"
#include "libklog/replication/mirror/topic_plan.h"

namespace klog {

/// Reads one partition of the source, and keeps its position and its map of offsets. The position runs ahead
/// within a transaction, so the object is of no use after one that has failed.
class PartitionMirror {
 public:
  enum class State {
    has_more,
    drained,  ///< There is nothing to read for now.
    ended,    ///< A single run has all that it came for, or the partition has met a lasting problem.
  };

  /// Goes on from the position that the destination's table has. `log` is the destination's partition. All
  /// references must outlive this object.
  PartitionMirror(MirrorContext& context, MirrorWriter& writer, const MirrorRoute& route, Cursor& cursor,
                  const PartitionPlan& plan, OffsetRange log);

  State state() const { return state_; }
  /// Says that the source may have more.
  void wake();

  /// The number of runs that are in memory until the commit.
  int64_t held_runs() const { return std::ssize(unacknowledged_) + std::ssize(position_.runs); }

  /// What one call of copy() may take. It stops after the batch that reaches any of these.
  struct Allowance {
    int64_t bytes;
    int64_t runs;
    Deadline commit_due;
  };
  /// Writes the next batches in the open transaction, and returns their size at the source. It begins a turn,
  /// unless one has begun. During a turn, the cursor keeps what it has fetched.
  int64_t copy(BatchForwarder& forwarder, const Allowance& allowance);
  /// Whether the turn has reached its length, or the partition has no more.
  bool has_had_its_turn() const;
  void end_turn();
  /// Takes the offsets that the destination has given to the next records.
  void acknowledge(OffsetRange offsets);
  /// Drops the part of the map that lies below the destination's start.
  void forget_below(Offset start);
  /// Writes the pages that have filled, and adds the position to `changes`. Call it once all records of the
  /// transaction are acknowledged.
  void add_changes(std::vector<PositionChange>& changes);
  /// Call it once the transaction has committed.
  void note_commit();

  /// The offset at the destination for a group whose commit at the source is `committed`. Call it between
  /// transactions.
  Offset translate(Offset committed);

 private:
  bool await_throttle(Deadline commit_due) const;
  void read_next(BatchForwarder& forwarder);
  State take_batch(BatchForwarder& forwarder);
  State judge_end();
  bool has_come_from_destination(const Batch& batch);
  OffsetMap offset_map() { return context_.destination.map_of(key_, position_); }
  void delete_forgotten_pages();
  Offset find_own_record(Offset from);

  MirrorContext& context_;
  MirrorWriter& writer_;
  const MirrorRoute& route_;
  Cursor& cursor_;
  const int32_t number_;
  const std::string key_;

  MirrorPosition position_;
  std::optional<Offset> stored_next_;  ///< Nothing while more than `next` differs from the stored position.
  int64_t first_stored_page_ = 0;
  BatchForwarder::Sent unacknowledged_;
  Offset destination_log_start_;

  State state_ = State::has_more;
  Offset source_end_;
  int64_t uncommitted_bytes_ = 0;
  int64_t bytes_in_turn_ = 0;
  std::optional<Offset> goal_;           ///< Where a single run ends.
  std::optional<Deadline> gives_up_at_;  ///< Set while a single run waits for the records before its goal.
  bool has_seen_goal_ = false;           ///< The source had reached the goal before the last read.

  /// The last look at the inbound mirrors covers the source's records below this offset.
  Offset inbound_known_below_;
  std::optional<std::vector<InboundMirror>> inbound_;  ///< For one turn.
  Offset own_record_;                                  ///< What find_own_record() has come to.
  bool has_found_own_record_ = false;
};

}  // namespace klog
