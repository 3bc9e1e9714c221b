#pragma once

#include "libklog/broker/authorization/authorizer.h"
#include "libklog/broker/handlers/transaction_handlers.h"
#include "libklog/protocol/messages/describe_producers.h"
#include "libklog/protocol/messages/write_txn_markers.h"

// The permissions that the requests about producers and their transactions need.

namespace klog::authorization {

inline Verdict<InitProducerIdRequest> authorize(const Authorizer& by, Call<InitProducerIdRequest>& call) {
  if (const auto& id = call.request.transactional_id) {
    if (grant_transactions(by.permits, *id)) return {};
    return InitProducerIdResponse{.error = transactional_id_denied};
  }
  if (by.permits.has_for_any(Operation::write, Kind::topic) ||
      by.permits.grant(Operation::idempotent_write, Kind::cluster)) {
    return {};
  }
  return InitProducerIdResponse{.error = cluster_denied};
}

inline Verdict<AddPartitionsToTxnRequest> authorize(const Authorizer& by,
                                                    Call<AddPartitionsToTxnRequest>& call) {
  // A leader asks only for what it has authorized itself.
  if (call.version() >= AddPartitionsToTxnRequest::first_broker_version) {
    if (by.permits.grant(Operation::cluster_action, Kind::cluster)) return {};
    return AddPartitionsToTxnResponse{.error = cluster_denied};
  }
  const auto& topics = call.request.topics;
  if (!grant_transactions(by.permits, call.request.transactional_id))
    return AddPartitionsToTxnResponse{.topics =
                                          refuse_topics<PartitionOutcome>(topics, transactional_id_denied)};
  AddPartitionsToTxnResponse refusal;
  bool has_refused = false;
  for (const auto& topic : topics) {
    const bool is_allowed = by.permits.grant(Operation::write, Kind::topic, topic.name);
    has_refused = has_refused || !is_allowed;
    refusal.topics.push_back(refuse_partitions<PartitionOutcome>(
        topic, is_allowed ? KafkaError::operation_not_attempted : topic_denied));
  }
  return has_refused ? std::optional(std::move(refusal)) : std::nullopt;
}

/// The error for a request that commits a group's offsets in a transaction, or none.
template <typename Request>
KafkaError refusal_of_offsets(const Permits& permits, const Request& request) {
  if (!grant_transactions(permits, request.transactional_id)) return transactional_id_denied;
  return permits.grant(Operation::read, Kind::group, request.group) ? KafkaError::none : group_denied;
}

inline Verdict<AddOffsetsToTxnRequest> authorize(const Authorizer& by, Call<AddOffsetsToTxnRequest>& call) {
  const KafkaError error = refusal_of_offsets(by.permits, call.request);
  if (error == KafkaError::none) return {};
  return AddOffsetsToTxnResponse{.error = error};
}

inline Verdict<TxnOffsetCommitRequest> authorize(const Authorizer& by, Call<TxnOffsetCommitRequest>& call) {
  if (const KafkaError error = refusal_of_offsets(by.permits, call.request); error != KafkaError::none)
    return TxnOffsetCommitResponse{.topics = refuse_topics<PartitionOutcome>(call.request.topics, error)};
  authorize_topics(by.permits, Operation::read, call);
  return {};
}

inline Verdict<EndTxnRequest> authorize(const Authorizer& by, Call<EndTxnRequest>& call) {
  if (grant_transactions(by.permits, call.request.transactional_id)) return {};
  return EndTxnResponse{.error = transactional_id_denied};
}

inline Verdict<DescribeTransactionsRequest> authorize(const Authorizer& by,
                                                      Call<DescribeTransactionsRequest>& call) {
  call.amendments.emplace_back([permits = by.permits](DescribeTransactionsResponse& response) {
    for (auto& transaction : response.transactions) {
      std::erase_if(transaction.topics, [&](const auto& topic) {
        return !permits.has(Operation::describe, Kind::topic, topic.name);
      });
    }
  });
  authorize_each(
      call, call.request.transactional_ids, &DescribeTransactionsResponse::transactions,
      [&](const std::string& id) {
        return by.permits.grant(Operation::describe, Kind::transactional_id, id);
      },
      [](const std::string& id) {
        return DescribeTransactionsResponse::Transaction{transactional_id_denied, id};
      });
  return {};
}

inline Verdict<ListTransactionsRequest> authorize(const Authorizer& by, Call<ListTransactionsRequest>& call) {
  if (!by.permits.by_files().grant(Operation::describe, Kind::transactional_id, "*"))
    return ListTransactionsResponse{.error = transactional_id_denied};
  call.amendments.emplace_back([permits = by.permits](ListTransactionsResponse& response) {
    std::erase_if(response.transactions, [&](const auto& transaction) {
      return !permits.has(Operation::describe, Kind::transactional_id, transaction.transactional_id);
    });
  });
  return {};
}

inline Verdict<DescribeProducersRequest> authorize(const Authorizer& by,
                                                   Call<DescribeProducersRequest>& call) {
  authorize_topics(by.permits, Operation::read, call);
  return {};
}

/// Whoever may change the cluster may also end a transaction by hand. A local user must be able to write to
/// the files.
inline Verdict<WriteTxnMarkersRequest> authorize(const Authorizer& by, Call<WriteTxnMarkersRequest>& call) {
  bool is_allowed = by.permits.has(Operation::cluster_action, Kind::cluster) ||
                    by.permits.grant(Operation::alter, Kind::cluster);
  WriteTxnMarkersResponse refusal;
  for (const auto& marker : call.request.markers) {
    for (const auto& topic : marker.topics)
      is_allowed = is_allowed && by.permits.by_files().grant(Operation::write, Kind::topic, topic.name);
    refusal.markers.push_back(
        {marker.producer_id, refuse_topics<PartitionOutcome>(marker.topics, cluster_denied)});
  }
  return is_allowed ? std::nullopt : std::optional(std::move(refusal));
}

inline Verdict<WriteMarkersRequest> authorize(const Authorizer& by, Call<WriteMarkersRequest>& call) {
  if (!by.permits.grant(Operation::cluster_action, Kind::cluster))
    return WriteMarkersResponse{cluster_denied};
  authorize_topics(by.permits.by_files(), Operation::write, call);
  return {};
}

inline Verdict<FindTransactionsRequest> authorize(const Authorizer& by,
                                                  Call<FindTransactionsRequest>& /*call*/) {
  if (by.permits.grant(Operation::cluster_action, Kind::cluster)) return {};
  return FindTransactionsResponse{cluster_denied};
}

}  // namespace klog::authorization
