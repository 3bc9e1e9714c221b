#include "libklog/broker/handlers/transaction_handlers.h"
#include "libklog/coordinator/groups/group_coordinator.h"
#include "libklog/coordinator/transactions/transaction_coordinator.h"

namespace klog {

void handle(TransactionCoordinator& transactions, GroupCoordinator& groups, MetadataStore& store,
            const Notify& log, Call<AddOffsetsToTxnRequest> call) {
  const AddOffsetsToTxnRequest request = call.request;
  // Clients send this before they look for the group's coordinator, which would create __consumer_offsets.
  if (attempt(log, [&] { store.coordinator_of(request.group); }).error != KafkaError::none)
    return call.reply({.error = KafkaError::coordinator_not_available});
  const TransactionCaller caller{request.transactional_id,
                                 {request.producer_id, request.epoch},
                                 TransactionProtocol::v1,
                                 call.peer().connected_at};
  const Reply<> reply = [call = std::move(call)](KafkaError error) {
    if (error != delayed_request) call.reply({.error = with_fencing_since(2, call.version(), error)});
  };
  groups.locate(request.group, [&transactions, caller, reply](KafkaError error, const TopicPartition& home) {
    error == KafkaError::none ? transactions.add(caller, {home}, reply) : reply(error);
  });
}

}  // namespace klog
