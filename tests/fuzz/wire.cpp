#include "libklog/metadata/admin/messages.h"
#include "libklog/net/server/frame_gate.h"
#include "libklog/net/zmtp.h"
#include "libklog/protocol/framing.h"
#include "libklog/protocol/messages/acls.h"
#include "libklog/protocol/messages/add_offsets_to_txn.h"
#include "libklog/protocol/messages/add_partitions_to_txn.h"
#include "libklog/protocol/messages/alter_configs.h"
#include "libklog/protocol/messages/alter_partition_reassignments.h"
#include "libklog/protocol/messages/alter_replica_log_dirs.h"
#include "libklog/protocol/messages/api_versions.h"
#include "libklog/protocol/messages/client_quotas.h"
#include "libklog/protocol/messages/consumer_group_describe.h"
#include "libklog/protocol/messages/consumer_group_heartbeat.h"
#include "libklog/protocol/messages/create_partitions.h"
#include "libklog/protocol/messages/create_topics.h"
#include "libklog/protocol/messages/delete_groups.h"
#include "libklog/protocol/messages/delete_records.h"
#include "libklog/protocol/messages/delete_topics.h"
#include "libklog/protocol/messages/describe_cluster.h"
#include "libklog/protocol/messages/describe_configs.h"
#include "libklog/protocol/messages/describe_groups.h"
#include "libklog/protocol/messages/describe_log_dirs.h"
#include "libklog/protocol/messages/describe_producers.h"
#include "libklog/protocol/messages/describe_topic_partitions.h"
#include "libklog/protocol/messages/describe_transactions.h"
#include "libklog/protocol/messages/elect_leaders.h"
#include "libklog/protocol/messages/end_txn.h"
#include "libklog/protocol/messages/erasures.h"
#include "libklog/protocol/messages/fetch.h"
#include "libklog/protocol/messages/find_coordinator.h"
#include "libklog/protocol/messages/heartbeat.h"
#include "libklog/protocol/messages/incremental_alter_configs.h"
#include "libklog/protocol/messages/init_producer_id.h"
#include "libklog/protocol/messages/join_group.h"
#include "libklog/protocol/messages/leave_group.h"
#include "libklog/protocol/messages/list_config_resources.h"
#include "libklog/protocol/messages/list_groups.h"
#include "libklog/protocol/messages/list_offsets.h"
#include "libklog/protocol/messages/list_partition_reassignments.h"
#include "libklog/protocol/messages/list_transactions.h"
#include "libklog/protocol/messages/metadata.h"
#include "libklog/protocol/messages/offset_commit.h"
#include "libklog/protocol/messages/offset_delete.h"
#include "libklog/protocol/messages/offset_fetch.h"
#include "libklog/protocol/messages/offset_for_leader_epoch.h"
#include "libklog/protocol/messages/produce.h"
#include "libklog/protocol/messages/replica_fetch.h"
#include "libklog/protocol/messages/sasl.h"
#include "libklog/protocol/messages/shipping_positions.h"
#include "libklog/protocol/messages/sync_group.h"
#include "libklog/protocol/messages/transaction_peers.h"
#include "libklog/protocol/messages/txn_offset_commit.h"
#include "libklog/protocol/messages/user_keys.h"
#include "libklog/protocol/messages/user_passwords.h"
#include "libklog/protocol/messages/write_txn_markers.h"
#include "libklog/protocol/unserved.h"
#include "tests/fuzz/parser.h"

// Every request and response, at every version, and ZeroMQ's frames around them.

namespace klog::test {
namespace {

/// In the flexible form a 2 suits every field: as a length it stands for one element. Only a tagged field 2
/// may need more than two bytes, and a message with such a one begins empty.
template <typename Message>
Message filled(int16_t version) {
  static const std::string twos(16'384, '\2');
  Message message;
  const auto fill = [&] { Wire(twos, version, /*flexible=*/true, max_request_elements)(message); };
  return error_from(fill) ? Message() : message;
}

template <>
ApiVersionsResponse filled<ApiVersionsResponse>(int16_t /*version*/) {
  const std::string name(transaction_version_feature);
  ApiVersionsResponse response{.apis = {{2, 2, 2}}, .finalized_features_epoch = 2};
  response.supported_features.emplace().push_back({name, 0, 2});
  response.finalized_features.emplace().push_back({name, 2, 2});
  return response;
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

/// The lengths that the gate has asked about, and the bytes that it has let pass.
std::pair<std::vector<uint64_t>, size_t> pass_gate(Bytes input, size_t step) {
  FrameGate gate;
  std::vector<uint64_t> lengths;
  const auto admit = [&](uint64_t length) { return lengths.emplace_back(length) <= 100 * mib; };
  size_t passed = 0;
  for (size_t count = step; count == step; passed += count) {
    count = gate.clear(input.substr(passed, step), admit).size();
    gate.note_passed(count);
  }
  return {lengths, passed};
}

Parser zeromq_frames() {
  using namespace std::string_literals;
  const auto feed = [](Bytes input) {
    const size_t step = take_choice(input, 256) + 1;
    const auto at_once = pass_gate(input, input.size() + 1);
    require(without_error([&] { return pass_gate(input, step); }) == at_once,
            "frames do not depend on how the bytes arrive");
  };
  std::string greeting = "\xff\0\0\0\0\0\0\0\0\x7f\3\1NULL"s;
  greeting.resize(64);
  return {feed, {with_choice(2, greeting + "\4\5READY\0\0\2\0\0\0\0\0\0\0\3abc"s)}};
}

Parser zeromq_without_curve() {
  using namespace std::string_literals;
  const auto feed = [](Bytes input) {
    zmtp::check_greeting(input);
    if (input.size() < zmtp::greeting_bytes) return;
    zmtp::check_is_plain(input);
    input.remove_prefix(zmtp::greeting_bytes);
    for (bool is_first = true; const auto header = zmtp::parse_header(input); is_first = false) {
      const Bytes body = input.substr(header->size, header->body_bytes);
      input.remove_prefix(header->size + body.size());
      if (is_first) zmtp::check_ready(body);
      const std::string frame =
          header->is_command ? zmtp::answer_to(body) : zmtp::message_header(body.size()).append(body);
      const auto echo = without_error([&] { return zmtp::parse_header(frame); });
      require(echo ? echo->size + echo->body_bytes == frame.size() : frame.empty(),
              "a frame that is sent has the length that it announces");
    }
  };
  return {feed, {zmtp::opening("DEALER") + "\4\11\4PING\0\0hi\2\0\0\0\0\0\0\0\3abc\0\1x"s}};
}

Parser unserved_requests() {
  const auto feed = [](Bytes input) {
    const RequestHeader header = RequestHeader::take(input);
    if (const auto refusal = refuse_unserved(header, input))
      require(correlation_id_of(refusal->view()) == header.correlation_id, "a refusal answers its request");
  };
  Parser parser{feed, {}};
  for (const int16_t key : std::to_array<int16_t>({77, 83, 84, 85, 86, 87, 89, 90})) {
    ByteBuffer seed;
    RequestHeader{.key = key}.encode(seed);
    parser.seeds.push_back(std::string(seed.view()) + std::string(200, '\2'));
  }
  return parser;
}

}  // namespace

std::vector<Parser> make_parsers() {
  std::vector<Parser> parsers = parsers_of<
      ApiVersionsRequest, SaslHandshakeRequest, SaslAuthenticateRequest, MetadataRequest, ProduceRequest,
      InitProducerIdRequest, FetchRequest, ListOffsetsRequest, OffsetForLeaderEpochRequest,
      DeleteRecordsRequest, FindCoordinatorRequest, DescribeClusterRequest, DescribeLogDirsRequest,
      ListPartitionReassignmentsRequest, CreateTopicsRequest, CreatePartitionsRequest, DeleteTopicsRequest,
      DescribeConfigsRequest, AlterConfigsRequest, IncrementalAlterConfigsRequest, JoinGroupRequest,
      SyncGroupRequest, HeartbeatRequest, LeaveGroupRequest, OffsetCommitRequest, OffsetFetchRequest,
      OffsetDeleteRequest, DescribeGroupsRequest, ListGroupsRequest, DeleteGroupsRequest, DescribeAclsRequest,
      CreateAclsRequest, DeleteAclsRequest, DescribeUserScramCredentialsRequest,
      AlterUserScramCredentialsRequest, DescribeUserKeysRequest, AlterUserKeysRequest, ReplicaFetchRequest,
      ShippingPositionsRequest, ClusterStateRequest, InventoryRequest, MovePartitionsRequest, ElectRequest,
      RecoverRequest, FetchErasuresRequest, RecordErasureRequest, CarryOutErasuresRequest>();
  parsers.push_back(zeromq_frames());
  parsers.push_back(zeromq_without_curve());
  std::ranges::move(
      parsers_of<AddPartitionsToTxnRequest, AddOffsetsToTxnRequest, EndTxnRequest, WriteTxnMarkersRequest,
                 TxnOffsetCommitRequest, DescribeProducersRequest, DescribeTransactionsRequest,
                 ListTransactionsRequest, WriteMarkersRequest, FindTransactionsRequest>(),
      std::back_inserter(parsers));
  std::ranges::move(
      parsers_of<AlterPartitionReassignmentsRequest, ElectLeadersRequest, AlterReplicaLogDirsRequest,
                 DescribeTopicPartitionsRequest, ListConfigResourcesRequest, DescribeClientQuotasRequest,
                 AlterClientQuotasRequest>(),
      std::back_inserter(parsers));
  std::ranges::move(parsers_of<ConsumerGroupHeartbeatRequest, ConsumerGroupDescribeRequest>(),
                    std::back_inserter(parsers));
  parsers.push_back(unserved_requests());
  return parsers;
}

}  // namespace klog::test
