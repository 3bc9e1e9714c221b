#include "libklog/storage/transaction/dead_writers.h"

#include <algorithm>

#include "libklog/storage/partition/slot_state.h"
#include "libklog/storage/partition/writer_slots.h"
#include "libklog/storage/transaction/transaction_log.h"

namespace klog {
namespace {

/// Returns false if the slot's writer is dead and its transaction has to wait for a lock.
bool finish_if_dead(const LogDirectory& directory, WriterSlots& slots, File& locks, WriterSlot slot,
                    const Notify& notify) {
  const auto ownership = FileLock::try_take(locks, slot, LockMode::exclusive);
  if (!ownership) return slots.live_writer(slot).has_value();
  try {
    finish_slot(directory, WriteClaim(directory.fs(), directory.path()), slot, notify);
  } catch (const LockHeld&) {
    return false;
  }
  // The file is opened for writing only now, or each failure would wake a server for another attempt.
  WriterSlots::open_to_write(directory).vacate(slot);
  return true;
}

}  // namespace

std::unique_ptr<File> open_slot_locks(const LogDirectory& directory) {
  return directory.fs().open(directory.entry(file_name::writer_slots_lock), OpenMode::lock);
}

void finish_slot(const LogDirectory& directory, const WriteClaim& claim, WriterSlot slot,
                 const Notify& notify) {
  const auto latest = read_slot_state(directory, slot);
  if (latest && latest->is_unfinished())
    TransactionLog(directory, claim, transactional_id_of_slot(slot), notify).finish(latest->state);
}

UnfinishedTransactions finish_dead_transactions(const LogDirectory& directory, const Notify& notify) {
  UnfinishedTransactions left;
  const auto attempt = [&](const auto& work) {
    const auto error = error_from(work);
    if (error && !left.failure) left.failure = error->within("cannot end the transaction of a dead writer");
  };
  attempt([&] {
    auto slots = WriterSlots::open_to_read(directory);
    const std::vector<WriterSlot> in_use = slots ? slots->in_use() : std::vector<WriterSlot>();
    // In a cluster, the coordinators end what the directory has brought along.
    if (in_use.empty() || directory.is_cluster_node()) return;
    const auto locks = open_slot_locks(directory);
    for (const WriterSlot slot : in_use) {
      attempt([&] {
        if (!finish_if_dead(directory, *slots, *locks, slot, notify)) left.is_postponed = true;
      });
    }
  });
  return left;
}

void finish_dead_transactions_in_passing(const LogDirectory& directory) {
  const LockPolicy policy(LockPolicy::give_up);
  static_cast<void>(finish_dead_transactions(directory, ignore_notice));
}

void finish_dead_transactions_or_report(const LogDirectory& directory, const Notify& notify) {
  if (const auto failure = finish_dead_transactions(directory, notify).failure) notify(failure->what());
}

bool may_lack_commit_markers(const LogDirectory& directory) {
  auto slots = WriterSlots::open_to_read(directory);
  return slots && std::ranges::any_of(slots->in_use(), [&](WriterSlot slot) {
           const auto latest = slots->live_writer(slot) ? std::nullopt : read_slot_state(directory, slot);
           return latest && latest->state.status == TransactionStatus::prepare_commit;
         });
}

}  // namespace klog
