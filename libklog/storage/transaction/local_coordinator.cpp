#include "libklog/storage/transaction/local_coordinator.h"

#include "libklog/base/endian.h"
#include "libklog/base/random.h"
#include "libklog/storage/partition/slot_state.h"
#include "libklog/storage/transaction/dead_writers.h"

namespace klog {
namespace {

/// Only Kafka or a cluster that takes the directory over looks at the timeout, and then the writer is dead.
constexpr int32_t timeout_of_dead_writer_ms = 1;
/// So many slots that fail in a row have a common cause, such as a full disk.
constexpr int max_failed_slots = 16;

}  // namespace

LocalCoordinator::LocalCoordinator(LogDirectory directory, const WriteClaim& claim, const Notify& notify)
    : directory_(std::move(directory)), slot_locks_(open_slot_locks(directory_)) {
  std::optional<Error> first_failure;
  for (int failed = 0;; ++slot_) {
    if (slot_ == max_writer_slots) {
      fail(ErrorCode::busy, "{} has {} writers with transactions already", directory_.path(),
           max_writer_slots);
    }
    std::optional<Error> failure;
    if (try_slot(slot_, claim, notify, failure)) break;
    if (failure && !first_failure) first_failure = failure;
    if (failure && ++failed == max_failed_slots) throw Error(*first_failure);
  }
  if (first_failure) notify(first_failure->within("cannot end the transaction of a dead writer").what());
  state_.producer_id =
      local_producer_id(slot_, load_big_endian<uint64_t>(random_bytes(sizeof(uint64_t)).data()));
  state_.epoch = 0;
  state_.timeout_ms = timeout_of_dead_writer_ms;
  log_.emplace(directory_, claim, transactional_id_of_slot(slot_), notify);
  slots_.emplace(WriterSlots::open_to_write(directory_));
  alive_.emplace(slots_->occupy(slot_));
}

/// A dead writer's partition that is locked or damaged does not stop this writer, which takes another slot.
bool LocalCoordinator::try_slot(WriterSlot slot, const WriteClaim& claim, const Notify& notify,
                                std::optional<Error>& failure) {
  auto ownership = FileLock::try_take(*slot_locks_, slot, LockMode::exclusive);
  if (!ownership) return false;
  try {
    const LockPolicy policy(LockPolicy::give_up);
    failure = error_from([&] { finish_slot(directory_, claim, slot, notify); });
  } catch (const LockHeld&) {
    return false;
  }
  if (!failure) ownership_.emplace(std::move(*ownership));
  return !failure;
}

LocalCoordinator::~LocalCoordinator() {
  if (has_open_transaction()) return;
  // A destructor lets nothing pass, and a mark that stays only costs the next writer a look.
  try {
    check_owns_slot();
    slots_->vacate(slot_);
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

TransactionMarker LocalCoordinator::commit_marker() const {
  return {.producer_id = state_.producer_id,
          .epoch = state_.epoch,
          .type = ControlType::commit,
          .coordinator_epoch = 0};
}

/// The record is durable before any batch, so that whoever ends the transaction knows all its partitions.
void LocalCoordinator::add_partitions(const std::set<TopicPartition>& partitions) {
  if (!has_open_transaction()) state_.start_time = wall_clock();
  state_.status = TransactionStatus::ongoing;
  state_.partitions.insert(partitions.begin(), partitions.end());
  append_unless_aborted(state_);
  log_->sync();
}

void LocalCoordinator::decide_commit(std::set<TopicPartition> written) {
  // Without the lock in sight, readers may have taken the transaction for dead and passed over its records.
  if (!slots_->is_in_place()) {
    fail(ErrorCode::not_found, "{} was deleted or replaced during a transaction",
         directory_.entry(file_name::writer_slots));
  }
  TransactionState decided = state_;
  decided.status = TransactionStatus::prepare_commit;
  decided.partitions = std::move(written);
  append_unless_aborted(decided);
  state_ = std::move(decided);
}

/// Once the lock's file has been deleted, others may end the transaction and give the slot to a new writer.
void LocalCoordinator::check_owns_slot() {
  const auto named = directory_.fs().info(slot_locks_->path());
  if (!named || named->id != slot_locks_->info().id)
    fail(ErrorCode::not_found, "{} was deleted or replaced while it was in use", slot_locks_->path());
}

void LocalCoordinator::append_unless_aborted(const TransactionState& state) {
  check_owns_slot();
  log_->append(state, [&] {
    const auto latest = read_slot_state(directory_, slot_);
    if (latest && latest->state.status == TransactionStatus::prepare_abort)
      fail(ErrorCode::condition_failed, "somebody has aborted the transaction {}",
           transactional_id_of_slot(slot_));
  });
}

void LocalCoordinator::complete() {
  check_owns_slot();
  log_->complete(state_);
  state_.status = TransactionStatus::empty;
  state_.partitions.clear();
}

/// An abort needs no decision, since a transaction without one is aborted whoever ends it.
void LocalCoordinator::abort() {
  if (state_.status != TransactionStatus::ongoing) return;
  log_->write_markers(state_);
  complete();
}

}  // namespace klog
