#include "libklog/broker/handlers/transaction_handlers.h"
#include "libklog/coordinator/transactions/transaction_coordinator.h"

namespace klog {

void handle(MarkerWriter& markers, Call<WriteMarkersRequest> call) {
  const WriteMarkersRequest request = std::exchange(call.request, {});
  markers.write(request,
                [call = std::move(call)](WriteMarkersResponse response) { call.reply(std::move(response)); });
}

void handle(TransactionCoordinator& transactions, Call<FindTransactionsRequest> call) {
  const FindTransactionsRequest request = std::exchange(call.request, {});
  transactions.find(request,
                    [call = std::move(call)](KafkaError error, std::vector<ProducerInPartition> known) {
                      call.reply({error, std::move(known)});
                    });
}

}  // namespace klog
