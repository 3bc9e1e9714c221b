#include "libklog/broker/broker.h"
#include "libklog/broker/router.h"
#include "libklog/coordinator/transactions/transaction_services.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/metadata/directory/directory_store.h"

// What the broker serves, on which queue, and with which of its parts. A request that may wait for the
// metadata store or reads whole logs runs on `admin` or a share of it, so that it takes no thread from the
// others.

namespace klog {
namespace {

/// A DescribeConfigs for more resources than this has a large answer.
constexpr size_t few_resources = 20;

/// Serves a request on `queue`, once the cache shows what other brokers have just changed.
template <typename Request>
Router::Schedule<Request> caught_up(MetadataStore& store, Executor& queue) {
  return [&store, &queue](Call<Request>& /*call*/, const Executor::Task& serve) {
    store.after_catch_up([&queue, serve](bool /*has_succeeded*/) { queue.run(serve); });
  };
}

/// A request for topics that the cache knows is served at once.
Router::Schedule<MetadataRequest> schedule_metadata(MetadataCache& cache, MetadataStore& store,
                                                    Executor& requests, Executor& changes,
                                                    bool creates_topics) {
  return [&cache, &store, &requests, &changes, creates_topics](Call<MetadataRequest>& call,
                                                               const Executor::Task& serve) {
    const bool lacks_some =
        !asks_for_all(call) && std::ranges::any_of(*call.request.topics, [&](const auto& asked) {
          return authorization::is_missing(cache, asked.name.value_or(""));
        });
    bool& may_create = call.request.allow_creation;
    may_create = may_create && creates_topics && lacks_some;
    if (!lacks_some && !asks_for_all(call)) return serve();
    caught_up<MetadataRequest>(store, may_create ? changes : requests)(call, serve);
  };
}

}  // namespace

void Broker::add_routes() {
  MetadataCache& cache = *cache_;
  MetadataStore& store = *store_;
  Router& router = *router_;
  TaskQueue& requests = queues_.requests;
  TaskQueue& admin = queues_.admin;

  DataPath& path = *data_path_;
  router.add<ProduceRequest>(requests, path, store, transactions_->membership);
  router.add<FetchRequest>(requests, path, store);
  router.add<ReplicaFetchRequest>(requests, path, store);
  router.add<ListOffsetsRequest>(requests, path);
  router.add<OffsetForLeaderEpochRequest>(requests, path);
  router.add<DeleteRecordsRequest>(requests, path);
  router.add<FetchErasuresRequest>(requests, path, directory_);
  router.add<RecordErasureRequest>(requests, path, directory_);
  router.add<CarryOutErasuresRequest>(requests, path, maintenance_.eraser());
  router.add<ShippingPositionsRequest>(admin, directory_, log_);

  // A cluster's first group creates __consumer_offsets, and its first transaction __transaction_state.
  const auto serve_with = [&](std::string_view topic, const Executor::Task& serve) {
    authorization::is_missing(cache, std::string(topic)) ? changes_.run(serve) : serve();
  };
  router.add<FindCoordinatorRequest>(
      [serve_with](Call<FindCoordinatorRequest>& call, const Executor::Task& serve) {
        const bool is_group = call.request.key_type == FindCoordinatorRequest::group_key;
        serve_with(is_group ? offsets_topic : transaction_state_topic, serve);
      },
      cache, store, log_);
  router.add<JoinGroupRequest>(requests, *groups_);
  router.add<SyncGroupRequest>(requests, *groups_);
  router.add<HeartbeatRequest>(requests, *groups_);
  router.add<LeaveGroupRequest>(requests, *groups_);
  router.add<ConsumerGroupHeartbeatRequest>(requests, *groups_);
  router.add<OffsetCommitRequest>(requests, *groups_, cache);
  router.add<OffsetFetchRequest>(requests, *groups_, cache);
  router.add<OffsetDeleteRequest>(requests, *groups_);
  router.add<DescribeGroupsRequest>(requests, *groups_);
  router.add<ConsumerGroupDescribeRequest>(requests, *groups_);
  router.add<ListGroupsRequest>(requests, *groups_);
  router.add<DeleteGroupsRequest>(requests, *groups_);

  TransactionCoordinator& transactions = transactions_->coordinator;
  router.add<InitProducerIdRequest>(requests, transactions);
  router.add<AddPartitionsToTxnRequest>(requests, transactions, cache, log_);
  router.add<AddOffsetsToTxnRequest>(
      [serve_with](auto& /*call*/, const Executor::Task& serve) { serve_with(offsets_topic, serve); },
      transactions, *groups_, store, log_);
  router.add<TxnOffsetCommitRequest>(requests, *groups_, transactions_->membership, cache, store);
  router.add<EndTxnRequest>(requests, transactions);
  router.add<DescribeTransactionsRequest>(requests, transactions);
  router.add<ListTransactionsRequest>(requests, transactions);
  router.add<FindTransactionsRequest>(requests, transactions);
  router.add<WriteMarkersRequest>(requests, transactions_->marker_writer);
  router.add<WriteTxnMarkersRequest>(requests, path);
  router.add<DescribeProducersRequest>(requests, path);

  const TopicRules& rules = *topic_rules_;
  router.add<MetadataRequest>(
      schedule_metadata(cache, store, requests, changes_, rules.policy().creates_topics), rules, cache, store,
      log_);
  router.add(caught_up<DescribeTopicPartitionsRequest>(store, requests), cache, log_);
  router.add(caught_up<CreateTopicsRequest>(store, changes_), rules, cache, store, log_);
  router.add(caught_up<CreatePartitionsRequest>(store, changes_), rules, store, log_);
  router.add(caught_up<DeleteTopicsRequest>(store, changes_), rules, cache, store, log_);
  router.add(caught_up<AlterConfigsRequest>(store, changes_), cache, store, log_);
  router.add(caught_up<IncrementalAlterConfigsRequest>(store, changes_), cache, store, log_);
  router.add<DescribeConfigsRequest>(
      [&](Call<DescribeConfigsRequest>& call, const Executor::Task& serve) {
        const bool is_large = call.request.resources.size() > few_resources;
        caught_up<DescribeConfigsRequest>(store, is_large ? large_answers_ : requests)(call, serve);
      },
      cache, fixed_settings_, quotas_, log_);
  router.add(caught_up<ListConfigResourcesRequest>(store, large_answers_), cache);

  router.add<DescribeClusterRequest>(requests, cache);
  router.add<DescribeLogDirsRequest>(admin, directory_, cache, log_);
  router.add(caught_up<AlterReplicaLogDirsRequest>(store, admin), directory_, cache, log_);
  router.add(caught_up<ListPartitionReassignmentsRequest>(store, admin), cache);
  router.add(caught_up<AlterPartitionReassignmentsRequest>(store, changes_), cache, store, log_);
  router.add(caught_up<ElectLeadersRequest>(store, changes_), cache, store, log_);
  router.add<ClusterStateRequest>(admin, cache, store, log_);
  router.add<MovePartitionsRequest>(changes_, cache, store, log_);
  router.add<ElectRequest>(changes_, cache, store, log_);
  if (replicas_) {
    router.add<InventoryRequest>(admin, *replicas_, log_);
    router.add<RecoverRequest>(admin, *replicas_, log_);
  } else {
    router.add_refusal<InventoryRequest>(DirectoryStore::no_cluster());
    router.add_refusal<RecoverRequest>(DirectoryStore::no_cluster());
  }

  router.add<SaslHandshakeRequest>(requests);
  router.add<SaslAuthenticateRequest>(requests);
  router.add<DescribeUserScramCredentialsRequest>(requests, access_, store, log_);
  router.add<AlterUserScramCredentialsRequest>(changes_, access_, store, log_);
  router.add<DescribeUserKeysRequest>(requests, access_, store, log_);
  router.add<AlterUserKeysRequest>(changes_, access_, store, log_);
  router.add<DescribeClientQuotasRequest>(requests, access_, store, log_);
  router.add<AlterClientQuotasRequest>(changes_, quotas_, access_, store, log_);
  if (access_.is_on()) {
    router.add<DescribeAclsRequest>(requests, access_, store, log_);
    router.add<CreateAclsRequest>(changes_, access_, store, log_);
    router.add<DeleteAclsRequest>(changes_, access_, store, log_);
  } else {
    // Taking rules that are not applied would give a false sense of safety.
    const Outcome why{KafkaError::security_disabled, "the server has no authentication, so no access lists"};
    router.add_refusal<DescribeAclsRequest>(why);
    router.add_refusal<CreateAclsRequest>(why);
    router.add_refusal<DeleteAclsRequest>(why);
  }
}

}  // namespace klog
