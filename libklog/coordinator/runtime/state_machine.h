#pragma once

#include <functional>
#include <vector>

#include "libklog/base/waiting.h"
#include "libklog/format/batch_builder.h"
#include "libklog/storage/partition/partition_reader.h"

namespace klog {

class VerificationGuard;

/// One request or tick of a StateMachine: its way to the log, and what comes out of it. By default the
/// request is answered once all that it has read and written is committed.
struct ShardOperation {
  /// Replays what the log has gained, whoever has written it. Call it before reading the replayed state, and
  /// again after taking a lock that keeps other writers away. It costs little if nothing has changed.
  const std::function<void()> catch_up;
  const LeaderEpoch leader_epoch = {};  ///< The partition's, for which the machine stands.

  /// They are appended as one batch, unless the request throws. The next operation can replay them.
  BatchBuilder records = {};
  /// With a guard, the records are a part of this producer's transaction. See AppendRequest::guard.
  ProducerFields producer = {};
  std::shared_ptr<VerificationGuard> guard = {};
  /// If false, the answer does not wait for a commit, and a failure to append the records is only logged.
  bool needs_commit = true;
  /// They run in order before the answer, when the records are in the log or will not get there.
  std::vector<std::function<void()>> after_append = {};
};

/// The state of one partition of an internal topic, while this broker leads it. A machine has two kinds of
/// state. The replayed state is what the log's records add up to: only replay() changes it, so nothing is
/// ever rolled back, and the runtime may drop it at any time. All other state, such as sessions, lasts until
/// the machine is destroyed, which happens when the leadership ends.
///
/// The runtime makes one call at a time, and that includes the requests.
class StateMachine {
 public:
  virtual ~StateMachine() = default;

  /// Takes the next batch of the log, which may be a transaction's or its marker.
  virtual void replay(const FetchedBatch& batch) = 0;
  /// Drops the replayed state. The log is then replayed from its start.
  virtual void forget_replayed() = 0;
  /// Roughly the memory that the replayed state takes.
  virtual int64_t replayed_bytes() const = 0;

  /// The first operation, which takes up what the last leader has left. If it throws, the machine is dropped.
  virtual void start(ShardOperation& operation) = 0;
  /// When tick() has work. A tick must move this time on, even if its records are not appended. The
  /// runtime asks between rounds of requests, not after each.
  virtual Deadline next_tick() = 0;
  virtual void tick(ShardOperation& operation) = 0;
  /// Deletes what has expired. It runs when a segment is full, before the partition is compacted.
  virtual void expire(ShardOperation& operation) = 0;
};

}  // namespace klog
