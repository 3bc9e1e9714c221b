#pragma once

#include <memory>
#include <string>

#include "libklog/client/batch_sink.h"
#include "libklog/format/transaction_state.h"
#include "libklog/group/offsets_log.h"

namespace klog {

/// Thrown when a transaction cannot commit because its writer is outdated: another has initialized the
/// transactional id, the transaction has timed out, or the group has gone on without the member. Nothing of
/// the transaction counts. Call abort(), and init() the id again to go on.
class TransactionFenced : public Error {
 public:
  explicit TransactionFenced(const std::string& message) : Error(ErrorCode::condition_failed, message) {}
};

/// Thrown by commit() when it cannot tell whether the decision was stored. The transaction counts either
/// whole or not at all, and the next init() of its id settles which.
class TransactionInDoubt : public Error {
 public:
  explicit TransactionInDoubt(const Error& cause) : Error(cause.code(), cause.what()) {}
};

/// Thrown by init() when a cluster answers, but has had no coordinator for the id in all the time for
/// retries.
class CoordinatorUnavailable : public Error {
 public:
  explicit CoordinatorUnavailable(const Error& cause) : Error(cause.code(), cause.what()) {}
};

/// The member in whose name a transaction commits offsets. A coordinator refuses a member that is outdated.
/// On a path only `group` counts, since the caller holds the group's lock and owns the partitions.
struct CommittingMember {
  std::string group;
  std::string member_id = {};
  int32_t generation = -1;
};

struct TransactionOptions {
  /// After this long a server aborts an open transaction. If the server allows less, the client asks for
  /// less. A path has no timeout.
  Duration timeout = std::chrono::minutes(1);
  Notify notify = ignore_notice;
  int interrupt = -1;  ///< Once this descriptor is readable, a server or a lock gets only a few more seconds.
};

/// Runs transactions, one after another, in one log directory or cluster. Each may write to several topics
/// and commit a group's offsets. For one thread at a time, together with its sinks.
///
///     transactions->init(id);
///     Producer producer(transactions->make_sink(target, {}), {});
///     transactions->begin(id);
///     producer.send(record);
///     producer.flush();
///     transactions->commit();
///
/// After any error between begin() and the end of commit(), call abort(). The object then stays usable.
/// Destroying it aborts an open transaction, as far as that is possible without a long wait.
class Transactions {
 public:
  virtual ~Transactions() = default;

  /// Makes a sink for a topic or a partition of this directory or cluster. The sink must not outlive this
  /// object. Its write() joins the open transaction, and gives the batch its producer, sequence and
  /// transactional flag; its other calls work at any time. It acknowledges a batch no later than commit(),
  /// but perhaps earlier, and stored() counts aborted records too. Only `create`, `new_topic`, `notify` and
  /// `interrupt` of the options count.
  virtual std::unique_ptr<BatchSink> make_sink(const Target& target, const SinkOptions& options) = 0;

  /// Takes over a transactional id, as InitProducerId does: the id's last owner is fenced, and its
  /// transaction has ended, with all markers written, when this returns. On a path it waits while a live
  /// writer has a transaction of the id open. No transaction may be open here. A server without transactions
  /// is an ErrorCode::unsupported, and one that denies the id an ErrorCode::not_permitted.
  virtual void init(const std::string& id) = 0;

  /// Opens a transaction under an id that init() has taken over. One that stays empty stores nothing.
  virtual void begin(const std::string& id) = 0;
  /// Adds a group's offsets to the open transaction, with their metadata and topic ids. On a path, the caller
  /// has made the records below them durable.
  virtual void commit_offsets(const CommittingMember& member, const GroupOffsets& offsets) = 0;
  /// Settles all sinks, and returns once the decision is durable. Every error but a TransactionInDoubt means
  /// that the transaction does not count.
  virtual void commit() = 0;
  /// Ends the open transaction, if there is one, so that nothing of it counts. It throws no Error: a
  /// transaction that it cannot end is aborted by its timeout, by the next init(), or on a path at once.
  virtual void abort() = 0;
};

/// Makes the transactions of the log directory or the cluster in which `target` lies. It changes nothing yet.
std::unique_ptr<Transactions> make_transactions(FileSystem& fs, const Target& target,
                                                const TransactionOptions& options);

/// An id for a writer that has no successor to fence it. A path keeps nothing for such an id.
std::string unique_transactional_id();

}  // namespace klog
