#pragma once

#include "libklog/broker/authorization/authorizer.h"
#include "libklog/broker/handlers/access_handlers.h"
#include "libklog/broker/handlers/node_handlers.h"
#include "libklog/format/file_names.h"
#include "libklog/protocol/messages/api_versions.h"

// The permissions that the requests about the cluster, its users, access lists and quotas need.

namespace klog::authorization {

/// A request about one of the log directory's files also needs the right to read that `file`.
template <typename Request>
Verdict<Request> require(const Authorizer& by, Operation operation, const Call<Request>& call,
                         std::optional<std::string_view> file = {}) {
  if (by.permits.grant(operation, Kind::cluster) && (!file || by.permits.grant_reading(*file))) return {};
  return refusal_of(call.request, {cluster_denied});
}

/// Anybody who may connect may send these. DescribeCluster tells no more than Metadata does.
template <
    OneOf<ApiVersionsRequest, SaslHandshakeRequest, SaslAuthenticateRequest, DescribeClusterRequest> Request>
Verdict<Request> authorize(const Authorizer& /*by*/, Call<Request>& /*call*/) {
  return {};
}

inline Verdict<DescribeLogDirsRequest> authorize(const Authorizer& by, Call<DescribeLogDirsRequest>& call) {
  if (!by.permits.grant(Operation::describe, Kind::cluster))
    return DescribeLogDirsResponse{.error = cluster_denied};
  call.amendments.emplace_back([permits = by.permits.by_files()](DescribeLogDirsResponse& response) {
    for (DescribeLogDirsResponse::Directory& directory : response.directories) {
      std::erase_if(directory.topics, [&](const auto& topic) {
        return !permits.has(Operation::read, Kind::topic, topic.name);
      });
    }
  });
  return {};
}

template <OneOf<ListPartitionReassignmentsRequest, ClusterStateRequest> Request>
Verdict<Request> authorize(const Authorizer& by, Call<Request>& call) {
  return require(by, Operation::describe, call);
}

inline Verdict<InventoryRequest> authorize(const Authorizer& by, Call<InventoryRequest>& call) {
  // An inventory tells the offsets and settings of every topic, and serves only a recovery.
  if (!by.permits.by_files().grant(Operation::alter, Kind::cluster))
    return refusal_of(call.request, {cluster_denied});
  return require(by, Operation::describe, call);
}

template <OneOf<MovePartitionsRequest, ElectRequest, RecoverRequest> Request>
Verdict<Request> authorize(const Authorizer& by, Call<Request>& call) {
  return require(by, Operation::alter, call);
}

inline Verdict<AlterPartitionReassignmentsRequest> authorize(const Authorizer& by,
                                                             Call<AlterPartitionReassignmentsRequest>& call) {
  return require(by, Operation::alter, call);
}

inline Verdict<ElectLeadersRequest> authorize(const Authorizer& by, Call<ElectLeadersRequest>& call) {
  if (by.permits.grant(Operation::alter, Kind::cluster)) return {};
  // Version 0 has no error for the whole.
  const ByTopic<int32_t> asked = call.request.topics.value_or(ByTopic<int32_t>());
  return ElectLeadersResponse{.error = cluster_denied,
                              .topics = refuse_topics<ExplainedOutcome>(asked, cluster_denied)};
}

inline Verdict<AlterReplicaLogDirsRequest> authorize(const Authorizer& by,
                                                     Call<AlterReplicaLogDirsRequest>& call) {
  if (by.permits.grant(Operation::alter, Kind::cluster)) return {};
  AlterReplicaLogDirsResponse response;
  for (const AlterReplicaLogDirsRequest::Directory& directory : call.request.directories) {
    for (const auto& topic : directory.topics)
      response.topics.push_back(refuse_partitions<PartitionOutcome>(topic, cluster_denied));
  }
  return response;
}

inline Verdict<DescribeClientQuotasRequest> authorize(const Authorizer& by,
                                                      Call<DescribeClientQuotasRequest>& call) {
  return require(by, Operation::describe_configs, call, file_name::quotas);
}

inline Verdict<AlterClientQuotasRequest> authorize(const Authorizer& by,
                                                   Call<AlterClientQuotasRequest>& call) {
  return require(by, Operation::alter_configs, call, file_name::quotas);
}

inline Verdict<DescribeAclsRequest> authorize(const Authorizer& by, Call<DescribeAclsRequest>& call) {
  return require(by, Operation::describe, call, file_name::acls);
}

template <OneOf<CreateAclsRequest, DeleteAclsRequest> Request>
Verdict<Request> authorize(const Authorizer& by, Call<Request>& call) {
  return require(by, Operation::alter, call, file_name::acls);
}

template <OneOf<DescribeUserScramCredentialsRequest, DescribeUserKeysRequest> Request>
Verdict<Request> authorize(const Authorizer& by, Call<Request>& call) {
  return require(by, Operation::describe, call, file_name::users);
}

template <OneOf<AlterUserScramCredentialsRequest, AlterUserKeysRequest> Request>
Verdict<Request> authorize(const Authorizer& by, Call<Request>& call) {
  return require(by, Operation::alter, call, file_name::users);
}

}  // namespace klog::authorization
