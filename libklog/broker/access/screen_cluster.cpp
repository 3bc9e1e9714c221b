#include "libklog/broker/access/screening.h"
#include "libklog/format/file_names.h"

namespace klog {
namespace {

using Operation = AccessOperation;

constexpr KafkaError cluster_denied = KafkaError::cluster_authorization_failed;

template <typename Request>
Verdict<Request> require(const Screen& by, Operation operation, const Call<Request>& call) {
  if (by.permits.grant(operation, ResourceKind::cluster)) return {};
  return refusal_of(call.request, {cluster_denied});
}

/// For a request about a file that not everybody may read who may use the log directory.
template <typename Request>
Verdict<Request> require(const Screen& by, Operation operation, std::string_view file,
                         const Call<Request>& call) {
  if (by.permits.grant(operation, ResourceKind::cluster) && by.permits.grant_reading(file)) return {};
  return refusal_of(call.request, {cluster_denied});
}

}  // namespace

Verdict<DescribeClusterRequest> screen(const Screen& by, Call<DescribeClusterRequest>& call) {
  // It tells no more than Metadata does.
  if (call.request.wants_operations) {
    call.amendments.emplace_back([bits = by.permits.operations_on(ResourceKind::cluster)](
                                     DescribeClusterResponse& response) { response.operations = bits; });
  }
  return {};
}

Verdict<DescribeLogDirsRequest> screen(const Screen& by, Call<DescribeLogDirsRequest>& call) {
  if (!by.permits.grant(Operation::describe, ResourceKind::cluster))
    return DescribeLogDirsResponse{.error = cluster_denied};
  call.amendments.emplace_back([permits = by.permits.by_files()](DescribeLogDirsResponse& response) {
    for (DescribeLogDirsResponse::Directory& directory : response.directories) {
      std::erase_if(directory.topics, [&](const auto& topic) {
        return !permits.has(Operation::read, ResourceKind::topic, topic.name);
      });
    }
  });
  return {};
}

Verdict<ListPartitionReassignmentsRequest> screen(const Screen& by,
                                                  Call<ListPartitionReassignmentsRequest>& call) {
  return require(by, Operation::describe, call);
}

Verdict<ClusterStateRequest> screen(const Screen& by, Call<ClusterStateRequest>& call) {
  return require(by, Operation::describe, call);
}

Verdict<InventoryRequest> screen(const Screen& by, Call<InventoryRequest>& call) {
  // It tells the offsets and settings of every topic, and serves only a recovery.
  if (!by.permits.by_files().grant(Operation::alter, ResourceKind::cluster))
    return refusal_of(call.request, {cluster_denied});
  return require(by, Operation::describe, call);
}

Verdict<MovePartitionsRequest> screen(const Screen& by, Call<MovePartitionsRequest>& call) {
  return require(by, Operation::alter, call);
}

Verdict<ElectRequest> screen(const Screen& by, Call<ElectRequest>& call) {
  return require(by, Operation::alter, call);
}

Verdict<RecoverRequest> screen(const Screen& by, Call<RecoverRequest>& call) {
  return require(by, Operation::alter, call);
}

Verdict<DescribeAclsRequest> screen(const Screen& by, Call<DescribeAclsRequest>& call) {
  return require(by, Operation::describe, file_name::acls, call);
}

Verdict<CreateAclsRequest> screen(const Screen& by, Call<CreateAclsRequest>& call) {
  return require(by, Operation::alter, file_name::acls, call);
}

Verdict<DeleteAclsRequest> screen(const Screen& by, Call<DeleteAclsRequest>& call) {
  return require(by, Operation::alter, file_name::acls, call);
}

Verdict<DescribeUserScramCredentialsRequest> screen(const Screen& by,
                                                    Call<DescribeUserScramCredentialsRequest>& call) {
  return require(by, Operation::describe, file_name::users, call);
}

Verdict<AlterUserScramCredentialsRequest> screen(const Screen& by,
                                                 Call<AlterUserScramCredentialsRequest>& call) {
  return require(by, Operation::alter, file_name::users, call);
}

Verdict<DescribeUserKeysRequest> screen(const Screen& by, Call<DescribeUserKeysRequest>& call) {
  return require(by, Operation::describe, file_name::users, call);
}

Verdict<AlterUserKeysRequest> screen(const Screen& by, Call<AlterUserKeysRequest>& call) {
  return require(by, Operation::alter, file_name::users, call);
}

}  // namespace klog
