#pragma once

#include <memory>
#include <optional>

#include "libklog/format/local_producer.h"
#include "libklog/storage/topic/log_directory.h"
#include "libklog/storage/write_claim.h"

// Writes the markers that killed writers on a path have left out.

namespace klog {

/// Opens klog.transactions.lock. Whoever holds its exclusive lock of a slot's number owns that slot.
std::unique_ptr<File> open_slot_locks(const LogDirectory& directory);

/// Ends the transaction that the slot's last writer has left unfinished, if any. The caller owns the slot.
void finish_slot(const LogDirectory& directory, const WriteClaim& claim, WriterSlot slot,
                 const Notify& notify);

/// What finish_dead_transactions() has left undone.
struct UnfinishedTransactions {
  bool is_postponed = false;  ///< Another process is at it, or holds a lock that the LockPolicy gives up on.
  std::optional<Error> failure = {};  ///< The first. One transaction's failure stops no other.
};

/// Ends the transactions of all dead writers in the directory. Where no writer on a path has ever begun a
/// transaction, it costs one call. It throws no Error.
[[nodiscard]] UnfinishedTransactions finish_dead_transactions(const LogDirectory& directory,
                                                              const Notify& notify);

/// The same for a writer that has other work to do: it waits for no lock and reports nothing, since readers
/// on a path do without the markers.
void finish_dead_transactions_in_passing(const LogDirectory& directory);
/// The same for maintenance: it waits for locks, and tells `notify` of a failure.
void finish_dead_transactions_or_report(const LogDirectory& directory, const Notify& notify);

/// Whether a dead writer has decided to commit, and nobody has completed that.
bool may_lack_commit_markers(const LogDirectory& directory);

}  // namespace klog
