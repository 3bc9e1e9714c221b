#include "libklog/client/remote/transaction_protocol.h"

#include "libklog/client/transactions.h"
#include "libklog/protocol/messages/api_versions.h"

namespace klog {

TransactionProtocol find_transaction_protocol(Cluster& cluster) {
  const auto response = cluster.retrying([&] { return cluster.call_any(ApiVersionsRequest{"klog", "1"}); });
  const bool has_v2 = response.finalized_features_epoch >= 0 && response.finalized_features &&
                      std::ranges::any_of(*response.finalized_features, [](const auto& feature) {
                        return feature.name == transaction_version_feature && feature.max_level >= 2;
                      });
  return has_v2 ? TransactionProtocol::v2 : TransactionProtocol::v1;
}

void check_transaction_answer(KafkaError error, std::string_view subject,
                              const std::optional<std::string>& message) {
  using enum KafkaError;
  switch (error) {
    case producer_fenced:
    case invalid_producer_epoch:
    case invalid_producer_id_mapping:
    case invalid_txn_state:
    case transaction_abortable:
      throw TransactionFenced(
          fmt::format("{}: the transaction has timed out, was aborted, or another writer has taken over: {}",
                      subject, describe(error)));
    case illegal_generation:
    case unknown_member_id:
    case rebalance_in_progress:
    case fenced_instance_id:
    case group_id_not_found:
      throw TransactionFenced(
          fmt::format("{}: the group has gone on without this member: {}", subject, describe(error)));
    default: check_answer(error, subject, message);
  }
}

}  // namespace klog
