#include "libklog/broker/handlers/transaction_handlers.h"
#include "libklog/coordinator/transactions/transaction_coordinator.h"

namespace klog {

void handle(TransactionCoordinator& transactions, Call<InitProducerIdRequest> call) {
  const InitProducerIdRequest request = call.request;
  if (!request.transactional_id) return call.reply({.producer_id = new_producer_id(), .epoch = 0});
  if ((request.producer_id < 0) != (request.epoch < 0))
    return call.reply({.error = KafkaError::invalid_request});
  const TransactionCaller caller{.id = *request.transactional_id,
                                 .producer = {request.producer_id, request.epoch},
                                 .connected_at = call.peer().connected_at};
  transactions.init(
      caller, request.transaction_timeout_ms,
      [call = std::move(call)](KafkaError error, ProducerEpoch producer) {
        if (error == delayed_request) return;
        call.reply({0, with_fencing_since(4, call.version(), error), producer.id, producer.epoch});
      });
}

}  // namespace klog
