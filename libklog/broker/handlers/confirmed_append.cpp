#include "libklog/broker/handlers/confirmed_append.h"

#include "libklog/protocol/messages/produce.h"

namespace klog {
namespace {

constexpr int16_t first_produce_with_abortable = 11;

/// As in Kafka, a client hears not_enough_replicas for whatever it should simply try again: older clients
/// take a coordinator's errors in a Produce for fatal.
Outcome outcome_of_unconfirmed(KafkaError error, int16_t version) {
  using enum KafkaError;
  if (error == producer_fenced || error == invalid_producer_epoch)
    return {invalid_producer_epoch, "the producer has been fenced, or its transaction has ended"};
  if (error == invalid_producer_id_mapping) return {error, "the transactional id has another producer"};
  if (error == transaction_abortable || error == invalid_txn_state) {
    return {version >= first_produce_with_abortable ? transaction_abortable : invalid_txn_state,
            "the partition was not added to the transaction"};
  }
  if (error == concurrent_transactions && version >= ProduceRequest::first_transaction_v2_version)
    return {error, "the producer's last transaction is still ending"};
  if (error == invalid_request || error == transactional_id_authorization_failed)
    return {error, "the transaction's coordinator refuses the transactional id"};
  return {not_enough_replicas, "the transaction's coordinator cannot confirm the partition now"};
}

void append_or_tell(const Notify& log, TransactionalAppend append) {
  const auto done = append.request.done;
  const Outcome queued = attempt(log, [&] { append.partition->append(std::move(append.request)); });
  if (queued.error != KafkaError::none) done(queued, {});
}

}  // namespace

void append_when_confirmed(TransactionMembership& membership, const Notify& log, TransactionalAppend append) {
  const ProducerFields producer = BatchEditor(append.request.batch).view().producer();
  const bool is_v2 = append.produce_version >= ProduceRequest::first_transaction_v2_version;
  append.request.restarts_sequence = is_v2;
  append.request.guard = append.partition->guard_transaction(producer);
  if (append.request.guard->is_open()) return append_or_tell(log, std::move(append));

  TransactionWrite write{append.transactional_id, producer.id, producer.epoch, append.partition->id(), is_v2};
  const Deadline deadline = append.confirm_by;
  // The request keeps its connection's next one from beginning, so that no later batch overtakes this one.
  const auto waiting = std::make_shared<TransactionalAppend>(std::move(append));
  membership.confirm(std::move(write), deadline, [&membership, &log, waiting, is_v2](KafkaError error) {
    TransactionalAppend confirmed = std::exchange(*waiting, {});
    if (error != KafkaError::none)
      return confirmed.request.done(outcome_of_unconfirmed(error, confirmed.produce_version), {});
    // Such a client need not wait for the markers of its last transaction, and one has come meanwhile.
    if (is_v2 && confirmed.request.guard->is_void() && !has_passed(confirmed.confirm_by))
      return append_when_confirmed(membership, log, std::move(confirmed));
    append_or_tell(log, std::move(confirmed));
  });
}

}  // namespace klog
