#include "libklog/broker/handlers/transaction_handlers.h"
#include "libklog/coordinator/transactions/transaction_coordinator.h"

namespace klog {

void handle(TransactionCoordinator& transactions, Call<EndTxnRequest> call) {
  const EndTxnRequest request = call.request;
  const bool is_v2 = call.version() >= EndTxnRequest::first_transaction_v2_version;
  const TransactionCaller caller{request.transactional_id,
                                 {request.producer_id, request.epoch},
                                 is_v2 ? TransactionProtocol::v2 : TransactionProtocol::v1,
                                 call.peer().connected_at};
  transactions.end(caller, request.commits, [call = std::move(call)](KafkaError error, ProducerEpoch next) {
    if (error == delayed_request) return;
    call.reply({0, with_fencing_since(2, call.version(), error), next.id, next.epoch});
  });
}

}  // namespace klog
