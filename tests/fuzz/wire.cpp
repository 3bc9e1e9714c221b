#include "libklog/cluster/messages.h"
#include "libklog/protocol/framing.h"
#include "libklog/protocol/messages/acls.h"
#include "libklog/protocol/messages/alter_configs.h"
#include "libklog/protocol/messages/api_versions.h"
#include "libklog/protocol/messages/create_partitions.h"
#include "libklog/protocol/messages/create_topics.h"
#include "libklog/protocol/messages/delete_groups.h"
#include "libklog/protocol/messages/delete_records.h"
#include "libklog/protocol/messages/delete_topics.h"
#include "libklog/protocol/messages/describe_cluster.h"
#include "libklog/protocol/messages/describe_configs.h"
#include "libklog/protocol/messages/describe_groups.h"
#include "libklog/protocol/messages/describe_log_dirs.h"
#include "libklog/protocol/messages/fetch.h"
#include "libklog/protocol/messages/find_coordinator.h"
#include "libklog/protocol/messages/heartbeat.h"
#include "libklog/protocol/messages/incremental_alter_configs.h"
#include "libklog/protocol/messages/init_producer_id.h"
#include "libklog/protocol/messages/join_group.h"
#include "libklog/protocol/messages/leave_group.h"
#include "libklog/protocol/messages/list_groups.h"
#include "libklog/protocol/messages/list_offsets.h"
#include "libklog/protocol/messages/list_partition_reassignments.h"
#include "libklog/protocol/messages/metadata.h"
#include "libklog/protocol/messages/offset_commit.h"
#include "libklog/protocol/messages/offset_delete.h"
#include "libklog/protocol/messages/offset_fetch.h"
#include "libklog/protocol/messages/offset_for_leader_epoch.h"
#include "libklog/protocol/messages/produce.h"
#include "libklog/protocol/messages/replica_fetch.h"
#include "libklog/protocol/messages/sasl.h"
#include "libklog/protocol/messages/sync_group.h"
#include "libklog/protocol/messages/user_keys.h"
#include "libklog/protocol/messages/user_passwords.h"
#include "tests/fuzz/parser.h"

// Every request and response, at every version.

namespace klog::test {
namespace {

/// In the flexible form a 2 suits every field: as a length it stands for one element.
template <typename Message>
Message filled(int16_t version) {
  static const std::string twos(16'384, '\2');
  Message message;
  Wire(twos, version, /*flexible=*/true, max_request_elements)(message);
  return message;
}

using Rewrite = ByteBuffer (*)(Bytes message, int16_t version);
using Sample = ByteBuffer (*)(int16_t version);

Parser parser_of(Versions versions, Rewrite rewrite, Sample sample) {
  const int count = versions.last - versions.first + 1;
  const auto feed = [=](Bytes input) {
    const auto version = static_cast<int16_t>(versions.first + take_choice(input, count));
    require_round_trip(input, [&](Bytes message) { return std::string(rewrite(message, version).view()); });
  };
  Parser parser{feed, {}};
  for (int choice = 0; choice < count; ++choice)
    parser.seeds.push_back(with_choice(choice, sample(static_cast<int16_t>(versions.first + choice)).view()));
  return parser;
}

template <typename Request>
void add_parsers_of(std::vector<Parser>& parsers) {
  parsers.push_back(parser_of(
      Request::api.versions,
      [](Bytes message, int16_t version) {
        const RequestHeader header = RequestHeader::take(message);
        return encode_request(decode_request<Request>(message, version), version, header.correlation_id,
                              header.client_id.value_or(""));
      },
      [](int16_t version) { return encode_request(filled<Request>(version), version, 1, "client"); }));
  parsers.push_back(parser_of(
      Request::api.versions,
      [](Bytes message, int16_t version) {
        return encode_response<Request>(decode_response<Request>(message, version), version,
                                        correlation_id_of(message));
      },
      [](int16_t version) {
        return encode_response<Request>(filled<typename Request::Response>(version), version, 1);
      }));
}

template <typename... Requests>
std::vector<Parser> parsers_of() {
  std::vector<Parser> parsers;
  (add_parsers_of<Requests>(parsers), ...);
  return parsers;
}

}  // namespace

std::vector<Parser> make_parsers() {
  return parsers_of<
      ApiVersionsRequest, SaslHandshakeRequest, SaslAuthenticateRequest, MetadataRequest, ProduceRequest,
      InitProducerIdRequest, FetchRequest, ListOffsetsRequest, OffsetForLeaderEpochRequest,
      DeleteRecordsRequest, FindCoordinatorRequest, DescribeClusterRequest, DescribeLogDirsRequest,
      ListPartitionReassignmentsRequest, CreateTopicsRequest, CreatePartitionsRequest, DeleteTopicsRequest,
      DescribeConfigsRequest, AlterConfigsRequest, IncrementalAlterConfigsRequest, JoinGroupRequest,
      SyncGroupRequest, HeartbeatRequest, LeaveGroupRequest, OffsetCommitRequest, OffsetFetchRequest,
      OffsetDeleteRequest, DescribeGroupsRequest, ListGroupsRequest, DeleteGroupsRequest, DescribeAclsRequest,
      CreateAclsRequest, DeleteAclsRequest, DescribeUserScramCredentialsRequest,
      AlterUserScramCredentialsRequest, DescribeUserKeysRequest, AlterUserKeysRequest, ReplicaFetchRequest,
      ClusterStateRequest, InventoryRequest, MovePartitionsRequest, ElectRequest, RecoverRequest>();
}

}  // namespace klog::test
