#include "libklog/broker/access/screening.h"

namespace klog {
namespace {

using Operation = AccessOperation;

constexpr KafkaError cluster_denied = KafkaError::cluster_authorization_failed;

template <typename Request>
Verdict<Request> require(const Screen& by, Operation operation, const Call<Request>& call) {
  if (by.permits.grant(operation, ResourceKind::cluster)) return {};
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

Verdict<DescribeLogDirsRequest> screen(const Screen& by, Call<DescribeLogDirsRequest>& /*call*/) {
  if (by.permits.grant(Operation::describe, ResourceKind::cluster)) return {};
  return DescribeLogDirsResponse{.error = cluster_denied};
}

Verdict<ListPartitionReassignmentsRequest> screen(const Screen& by,
                                                  Call<ListPartitionReassignmentsRequest>& call) {
  return require(by, Operation::describe, call);
}

Verdict<ClusterStateRequest> screen(const Screen& by, Call<ClusterStateRequest>& call) {
  return require(by, Operation::describe, call);
}

Verdict<InventoryRequest> screen(const Screen& by, Call<InventoryRequest>& call) {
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
  return require(by, Operation::describe, call);
}

Verdict<CreateAclsRequest> screen(const Screen& by, Call<CreateAclsRequest>& call) {
  return require(by, Operation::alter, call);
}

Verdict<DeleteAclsRequest> screen(const Screen& by, Call<DeleteAclsRequest>& call) {
  return require(by, Operation::alter, call);
}

Verdict<DescribeUserScramCredentialsRequest> screen(const Screen& by,
                                                    Call<DescribeUserScramCredentialsRequest>& call) {
  return require(by, Operation::describe, call);
}

Verdict<AlterUserScramCredentialsRequest> screen(const Screen& by,
                                                 Call<AlterUserScramCredentialsRequest>& call) {
  return require(by, Operation::alter, call);
}

Verdict<DescribeUserKeysRequest> screen(const Screen& by, Call<DescribeUserKeysRequest>& call) {
  return require(by, Operation::describe, call);
}

Verdict<AlterUserKeysRequest> screen(const Screen& by, Call<AlterUserKeysRequest>& call) {
  return require(by, Operation::alter, call);
}

}  // namespace klog
