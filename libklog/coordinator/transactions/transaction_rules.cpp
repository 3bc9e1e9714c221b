#include "libklog/coordinator/transactions/transaction_rules.h"

#include <algorithm>
#include <utility>

#include "libklog/base/endian.h"
#include "libklog/base/random.h"

namespace klog {
namespace {

/// The last epoch that a producer gets. The one above it is left for the markers that fence it.
constexpr int16_t last_producer_epoch = INT16_MAX - 1;

ProducerEpoch producer_of(const StoredTransaction& state) { return {state.producer_id, state.epoch}; }

/// The producer of the next transaction.
ProducerEpoch successor_in(const StoredTransaction& state) {
  return state.next_producer_id < 0 ? producer_of(state) : ProducerEpoch{state.next_producer_id, 0};
}

bool is_v2(const StoredTransaction& state) {
  return state.client_version >= static_cast<int16_t>(TransactionProtocol::v2);
}

/// Whether the state has gone from `producer` to the next epoch, or to a new id for lack of epochs.
bool has_just_left(const StoredTransaction& state, ProducerEpoch producer) {
  if (producer.id == state.producer_id) return producer.epoch + 1 == state.epoch;
  return producer == ProducerEpoch{state.previous_producer_id, last_producer_epoch} && state.epoch == 0;
}

KafkaError check_producer(const StoredTransaction* state, ProducerEpoch producer) {
  if (state == nullptr) return KafkaError::invalid_producer_id_mapping;
  if (producer.id != state->producer_id && producer.id != successor_in(*state).id)
    return KafkaError::invalid_producer_id_mapping;
  const bool is_current = producer == successor_in(*state) && producer.epoch <= last_producer_epoch;
  return is_current ? KafkaError::none : KafkaError::producer_fenced;
}

void raise_epoch(StoredTransaction& state) {
  if (state.epoch < INT16_MAX) ++state.epoch;
}

StoredTransaction decided(StoredTransaction state, bool commits, TransactionProtocol protocol,
                          Timestamp now) {
  state.status = commits ? TransactionStatus::prepare_commit : TransactionStatus::prepare_abort;
  state.update_time = now;
  state.client_version = static_cast<int16_t>(protocol);
  if (protocol == TransactionProtocol::v1) return state;
  state.retry_epoch = state.epoch;
  if (state.epoch >= last_producer_epoch) {
    state.next_producer_id = new_producer_id();
    state.next_epoch = 0;
  }
  raise_epoch(state);
  return state;
}

/// An abort that the producer has not asked for.
StoredTransaction fenced(StoredTransaction state, bool may_recover, Timestamp now) {
  state = decided(std::move(state), /*commits=*/false, TransactionProtocol::v1, now);
  state.retry_epoch = may_recover ? state.epoch : int16_t{-1};
  raise_epoch(state);
  return state;
}

TransactionPlan plan_repeated_end(const StoredTransaction& state, bool commits) {
  if (commits == state.is_committed()) return {.producer = successor_in(state)};
  return {KafkaError::invalid_txn_state};
}

}  // namespace

Timestamp StoredTransaction::times_out_at() const {
  constexpr Timestamp latest = from_epoch_ms(INT64_MAX / 2);
  return std::clamp(start_time, no_timestamp, latest) + Duration(timeout_ms);
}

int64_t new_producer_id() {
  const auto bits = load_big_endian<uint64_t>(random_bytes(sizeof(uint64_t)).data());
  return static_cast<int64_t>((bits >> 4) | (uint64_t{1} << 60));
}

TransactionPlan plan_init(const StoredTransaction* state, ProducerEpoch known, int32_t timeout_ms,
                          Timestamp now) {
  StoredTransaction next{{.timeout_ms = timeout_ms, .update_time = now}};
  if (state != nullptr) {
    const bool is_new = known.id < 0;
    const bool is_retry = !is_new && known.epoch == state->retry_epoch && has_just_left(*state, known);
    if (!is_new && !is_retry && known != successor_in(*state)) return {KafkaError::producer_fenced};
    if (state->is_prepared()) return {.must_repeat = true};
    if (state->status == TransactionStatus::ongoing)
      return {.next = fenced(*state, /*may_recover=*/!is_new, now), .must_repeat = true};
    if (is_retry && state->epoch <= last_producer_epoch) return {.producer = producer_of(*state)};
    next.retry_epoch = is_new ? int16_t{-1} : known.epoch;
    if (state->epoch < last_producer_epoch) {
      next.producer_id = state->producer_id;
      next.epoch = static_cast<int16_t>(state->epoch + 1);
    } else {
      next.previous_producer_id = state->producer_id;
    }
  }
  if (next.producer_id < 0) {
    next.producer_id = new_producer_id();
    next.epoch = 0;
  }
  return {.next = next, .producer = producer_of(next)};
}

TransactionPlan plan_add(const StoredTransaction* state, ProducerEpoch producer,
                         const std::set<TopicPartition>& partitions, TransactionProtocol protocol,
                         Timestamp now) {
  if (const KafkaError error = check_producer(state, producer); error != KafkaError::none) return {error};
  if (state->is_prepared()) return {.must_repeat = true};
  const bool is_ongoing = state->status == TransactionStatus::ongoing;
  if (is_ongoing && std::ranges::includes(state->partitions, partitions)) return {};
  StoredTransaction next = *state;
  if (!is_ongoing) {
    next.partitions.clear();
    next.start_time = now;
  }
  next.status = TransactionStatus::ongoing;
  next.partitions.insert(partitions.begin(), partitions.end());
  next.update_time = now;
  next.client_version = static_cast<int16_t>(protocol);
  next.retry_epoch = -1;
  return {.next = std::move(next)};
}

TransactionPlan plan_verify(const StoredTransaction* state, ProducerEpoch producer,
                            const std::set<TopicPartition>& partitions) {
  if (const KafkaError error = check_producer(state, producer); error != KafkaError::none) return {error};
  const bool has_them =
      state->status == TransactionStatus::ongoing && std::ranges::includes(state->partitions, partitions);
  return {has_them ? KafkaError::none : KafkaError::transaction_abortable};
}

TransactionPlan plan_end(const StoredTransaction* state, ProducerEpoch producer, bool commits,
                         TransactionProtocol protocol, Timestamp now) {
  using enum TransactionStatus;
  const bool has_ended = state != nullptr && state->status != empty && state->status != ongoing;
  if (has_ended && is_v2(*state) && has_just_left(*state, producer)) {
    // Applications take this error, unlike invalid_txn_state, for the loss of one transaction.
    if (commits && state->has_timed_out()) return {KafkaError::producer_fenced};
    // A producer that Flink has restored repeats its commit in the older protocol.
    if (protocol == TransactionProtocol::v2 || commits) return plan_repeated_end(*state, commits);
  }
  if (const KafkaError error = check_producer(state, producer); error != KafkaError::none) return {error};
  if (state->status == ongoing) {
    StoredTransaction next = decided(*state, commits, protocol, now);
    const ProducerEpoch successor = successor_in(next);
    return {.next = std::move(next), .producer = successor};
  }
  if (protocol == TransactionProtocol::v1) {
    // A commit that has raised the epoch was not of a transaction in this epoch.
    if (!has_ended || (commits && is_v2(*state))) return {KafkaError::invalid_txn_state};
    return plan_repeated_end(*state, commits);
  }
  if (state->is_prepared()) return {.must_repeat = true};
  if (commits) return {KafkaError::invalid_txn_state};
  // The producer cannot know whether a write is on its way, so even this abort raises the epoch.
  StoredTransaction next = after_markers(decided(*state, commits, protocol, now), now);
  next.start_time = now;
  return {.next = next, .producer = producer_of(next)};
}

StoredTransaction after_timeout(StoredTransaction state, Timestamp now) {
  if (is_v2(state)) return decided(std::move(state), /*commits=*/false, TransactionProtocol::v2, now);
  return fenced(std::move(state), /*may_recover=*/true, now);
}

StoredTransaction after_markers(StoredTransaction state, Timestamp now) {
  state.status =
      state.is_committed() ? TransactionStatus::complete_commit : TransactionStatus::complete_abort;
  state.partitions.clear();
  state.update_time = now;
  if (state.next_producer_id >= 0) {
    state.previous_producer_id = std::exchange(state.producer_id, std::exchange(state.next_producer_id, -1));
    state.epoch = 0;
    state.next_epoch = -1;
  }
  return state;
}

}  // namespace klog
