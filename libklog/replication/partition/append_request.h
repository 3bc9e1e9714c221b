#pragma once

#include <functional>
#include <memory>
#include <span>

#include "libklog/base/timestamp.h"
#include "libklog/base/types.h"
#include "libklog/base/waiting.h"
#include "libklog/protocol/api_error.h"
#include "libklog/replication/partition/verification_guards.h"

namespace klog {

/// What an append waits for before it is answered.
enum class Acks {
  leader,   ///< The batch is in this log: Kafka's acks=0 and acks=1.
  all,      ///< The batch is committed, and synced if the topic has flush.on.ack.
  durable,  ///< The batch is committed and synced on this broker, whatever the topic says.
};

/// Where a batch lies in its log. A batch that was sent twice lies where it was stored first.
struct Appended {
  Offset base_offset{-1};
  Offset end{-1};
  Timestamp append_time = no_timestamp;  ///< Only if the topic uses the log-append time.
  Offset log_start{-1};                  ///< It can be a second behind retention.
};

struct AppendRequest {
  /// A sealed batch, which gets its offsets in place. The partition checks only the fields of its producer.
  std::span<char> batch;
  /// Keeps the batch's bytes alive, and must not be null. The partition lets go of it as soon as the batch is
  /// in the log or will never be.
  std::shared_ptr<void> batch_owner;
  Acks acks = Acks::all;
  /// At this time `done` hears request_timed_out. A batch that still waits for the write lock is dropped;
  /// if it is an idempotent producer's, `done` then hears kafka_storage_error, which means "not stored".
  Deadline deadline = no_deadline;
  /// Hears the outcome. After a failure the offsets are -1, and the batch may or may not be in the log.
  std::function<void(const Outcome&, const Appended&)> done = {};
  /// If set, hears that the batch is in the log, in the log's order. Only a timeout can come before it.
  std::function<void(const Appended&)> written = {};
  /// The producer is likely to send more before it needs this answer, so the sync may wait a moment for that.
  bool expects_more = false;
  /// A transactional batch needs one. Unless the guard is open, the coordinator must have confirmed the
  /// transaction since the guard was taken. If the transaction has ended, `done` hears invalid_txn_state.
  std::shared_ptr<VerificationGuard> guard = {};
  /// In Kafka 4's protocol, each transaction counts its batches from 0.
  bool restarts_sequence = false;
};

}  // namespace klog
