// Every request that the server advertises, in every version and on both transports, against a real server.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "libklog/broker/broker_server.h"
#include "libklog/broker/router.h"
#include "libklog/format/file_names.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/metadata/directory/directory_store.h"
#include "libklog/net/client/connection.h"
#include "libklog/net/security/scram.h"

namespace klog {
namespace {

using Kind = ResourceKind;

constexpr SaslMechanism mechanism = SaslMechanism::scram_sha_256;
constexpr Duration patience{120'000};

template <typename Request>
typename Request::Response call(ClientConnection& connection, Request request,
                                int16_t version = Request::api.versions.last) {
  connection.send(encode_request(std::move(request), version, 1, "test"));
  for (const Deadline deadline = deadline_after(patience); !has_passed(deadline);) {
    if (const auto reply = connection.receive()) return decode_response<Request>(reply->view(), version);
    std::vector<pollfd> descriptors;
    connection.watch(descriptors);
    wait_for_any(descriptors, {deadline});
  }
  throw std::runtime_error("no answer");
}

/// One of these is enough.
using Need = std::vector<std::pair<AccessOperation, Kind>>;

Need on_topic(AccessOperation operation) { return {{operation, Kind::topic}}; }
Need on_group(AccessOperation operation) { return {{operation, Kind::group}}; }
Need on_id(AccessOperation operation) { return {{operation, Kind::transactional_id}}; }
Need on_cluster(AccessOperation operation) { return {{operation, Kind::cluster}}; }

/// A request about the topic "t", the group "g" or the transactional id "g".
struct Sample {
  Api api;
  std::vector<Need> needs;
  std::function<KafkaError(ClientConnection&, int16_t version)> send;
};

bool is_denial(KafkaError error) {
  return error == KafkaError::topic_authorization_failed || error == KafkaError::group_authorization_failed ||
         error == KafkaError::cluster_authorization_failed ||
         error == KafkaError::transactional_id_authorization_failed;
}

/// The error of the whole or of the first part, and of the two a denial.
template <typename Answer>
KafkaError error_in(const Answer& answer) {
  KafkaError error = KafkaError::none;
  const auto look_into = [&](const auto& parts) {
    const KafkaError inner = parts.empty() ? KafkaError::none : error_in(parts.front());
    if (error == KafkaError::none || is_denial(inner)) error = inner;
  };
  if constexpr (requires { answer.error; }) error = answer.error;
  // Its first versions have no error, and can only leave the directories out.
  if constexpr (std::is_same_v<Answer, DescribeLogDirsResponse>) {
    if (answer.directories.empty()) return KafkaError::cluster_authorization_failed;
  }
  if constexpr (requires { answer.topics.front(); }) look_into(answer.topics);
  if constexpr (requires { answer.partitions.front().error; }) look_into(answer.partitions);
  if constexpr (requires { answer.groups; }) look_into(answer.groups);
  if constexpr (requires { answer.resources; }) look_into(answer.resources);
  if constexpr (requires { answer.results; }) look_into(answer.results);
  if constexpr (requires { answer.coordinators; }) look_into(answer.coordinators);
  if constexpr (requires { answer.transactions; }) look_into(answer.transactions);
  if constexpr (requires { answer.markers; }) look_into(answer.markers);
  return error;
}

/// The id of the topic "t" in the running test.
std::string& id_of_t() {
  static std::string id;
  return id;
}

template <typename Request>
Request in_form_of([[maybe_unused]] int16_t version, Request request) {
  if constexpr (authorization::OneOf<Request, ProduceRequest, FetchRequest>) {
    if (version >= Request::first_version_by_id) request.topics.at(0).name = id_of_t();
  }
  return request;
}

template <typename Request>
Sample sample(Request request, std::vector<Need> needs = {}) {
  return {Request::api, std::move(needs), [request](ClientConnection& connection, int16_t version) {
            return error_in(call(connection, in_form_of(version, request), version));
          }};
}

Sample in_versions(Versions versions, Sample one) {
  one.api.versions = versions;
  return one;
}

std::vector<Sample> samples() {
  const ByTopic<int32_t> partition{{"t", {0}}};
  const Need creation{{AccessOperation::create, Kind::topic}, {AccessOperation::create, Kind::cluster}};
  const AccessRule rule{.name = "other", .principal = "User:other"};
  using enum AccessOperation;
  return {
      sample(ApiVersionsRequest()),
      sample(SaslHandshakeRequest{"GSSAPI"}),
      sample(SaslAuthenticateRequest()),
      sample(DescribeClusterRequest()),
      sample(ListGroupsRequest()),
      sample(MetadataRequest{{{{.name = "t"}}}}, {on_topic(describe)}),
      sample(MetadataRequest{{{{.name = "t.first-use"}}}}, {on_topic(describe), creation}),
      sample(ProduceRequest{.topics = {{"t", {{}}}}}, {on_topic(write)}),
      sample(InitProducerIdRequest(), {{{write, Kind::topic}, {idempotent_write, Kind::cluster}}}),
      sample(FetchRequest{.topics = {{"t", {{}}}}}, {on_topic(read)}),
      sample(FetchRequest{.replica_id = 1, .topics = {{"t", {{}}}}, .replica = FetchRequest::Replica{1}},
             {on_topic(read), on_cluster(cluster_action)}),
      sample(ListOffsetsRequest{.topics = {{"t", {{}}}}}, {on_topic(describe)}),
      sample(OffsetForLeaderEpochRequest{.topics = {{"t", {{}}}}}, {on_topic(describe)}),
      sample(DeleteRecordsRequest{{{"t", {{}}}}}, {on_topic(remove)}),
      sample(CreateTopicsRequest{{{"t.new"}}}, {creation}),
      sample(CreatePartitionsRequest{{{"t", 2}}}, {on_topic(alter)}),
      sample(DescribeConfigsRequest{{{.name = "t"}}}, {on_topic(describe_configs)}),
      sample(DescribeConfigsRequest{{{ResourceType::broker, "0"}}}, {on_cluster(describe_configs)}),
      sample(AlterConfigsRequest{{{.name = "t", .settings = {{"retention.ms", "1"}}}}},
             {on_topic(alter_configs)}),
      sample(AlterConfigsRequest{{{ResourceType::broker}}}, {on_cluster(alter_configs)}),
      sample(IncrementalAlterConfigsRequest{{{.name = "t"}}}, {on_topic(alter_configs)}),
      sample(IncrementalAlterConfigsRequest{{{ResourceType::broker}}}, {on_cluster(alter_configs)}),
      sample(FindCoordinatorRequest{"g", 0, {"g"}}, {on_group(describe)}),
      sample(JoinGroupRequest{"g"}, {on_group(read)}),
      sample(SyncGroupRequest{"g"}, {on_group(read)}),
      sample(HeartbeatRequest{"g"}, {on_group(read)}),
      sample(LeaveGroupRequest{"g"}, {on_group(read)}),
      // Without a rebalance timeout it makes no member, so the group stays as the others find it.
      sample(ConsumerGroupHeartbeatRequest{.group = "g", .topics = std::vector<std::string>{"t"}},
             {on_group(read), on_topic(describe)}),
      sample(ConsumerGroupDescribeRequest{{"g"}}, {on_group(describe)}),
      in_versions({2, 9}, sample(OffsetCommitRequest{.group = "g", .topics = {{"t", {{0, Offset(0)}}}}},
                                 {on_group(read), on_topic(read)})),
      in_versions({1, 9}, sample(OffsetFetchRequest{"g", partition, {{.group = "g", .topics = partition}}},
                                 {on_group(describe), on_topic(describe)})),
      sample(DescribeGroupsRequest{{"g"}}, {on_group(describe)}),
      sample(OffsetDeleteRequest{"g", partition}, {on_group(remove), on_topic(read)}),
      sample(DeleteGroupsRequest{{"g"}}, {on_group(remove)}),
      in_versions({1, 6}, sample(FindCoordinatorRequest{"g", 1, {"g"}}, {on_id(describe)})),
      sample(InitProducerIdRequest{"g", 1000}, {on_id(write)}),
      in_versions({3, 13}, sample(ProduceRequest{.transactional_id = "g", .topics = {{"t", {{}}}}},
                                  {on_id(write), on_topic(write)})),
      in_versions({0, 3}, sample(AddPartitionsToTxnRequest{.transactional_id = "g", .topics = partition},
                                 {on_id(write), on_topic(write)})),
      in_versions({4, 5}, sample(AddPartitionsToTxnRequest{{{"g", 1, 0, false, partition}}},
                                 {on_cluster(cluster_action)})),
      sample(AddOffsetsToTxnRequest{"g", 1, 0, "g"}, {on_id(write), on_group(read)}),
      sample(
          TxnOffsetCommitRequest{.transactional_id = "g", .group = "g", .topics = {{"t", {{0, Offset(0)}}}}},
          {on_id(write), on_group(read), on_topic(read)}),
      sample(EndTxnRequest{"g"}, {on_id(write)}),
      sample(DescribeTransactionsRequest{{"g"}}, {on_id(describe)}),
      sample(ListTransactionsRequest()),
      sample(DescribeProducersRequest{partition}, {on_topic(read)}),
      sample(WriteTxnMarkersRequest{{{.topics = partition}}},
             {{{alter, Kind::cluster}, {cluster_action, Kind::cluster}}}),
      sample(WriteMarkersRequest(), {on_cluster(cluster_action)}),
      sample(FindTransactionsRequest(), {on_cluster(cluster_action)}),
      sample(DescribeLogDirsRequest(), {on_cluster(describe)}),
      sample(ListPartitionReassignmentsRequest(), {on_cluster(describe)}),
      sample(AlterPartitionReassignmentsRequest(), {on_cluster(alter)}),
      sample(ElectLeadersRequest{.topics = partition}, {on_cluster(alter)}),
      sample(AlterReplicaLogDirsRequest{{{"/elsewhere", partition}}}, {on_cluster(alter)}),
      sample(DescribeTopicPartitionsRequest{.topics = {{.name = "t"}}}, {on_topic(describe)}),
      sample(ListConfigResourcesRequest(), {on_cluster(describe_configs)}),
      sample(DescribeClientQuotasRequest(), {on_cluster(describe_configs)}),
      sample(AlterClientQuotasRequest{.entries = std::vector<AlterClientQuotasRequest::Entry>(1)},
             {on_cluster(alter_configs)}),
      sample(DescribeAclsRequest(), {on_cluster(describe)}),
      sample(CreateAclsRequest{{rule}}, {on_cluster(alter)}),
      sample(DeleteAclsRequest{{{.name = "other"}}}, {on_cluster(alter)}),
      sample(DescribeUserScramCredentialsRequest(), {on_cluster(describe)}),
      sample(AlterUserScramCredentialsRequest{{{"other", 1}}}, {on_cluster(alter)}),
      sample(DescribeUserKeysRequest(), {on_cluster(describe)}),
      sample(AlterUserKeysRequest(), {on_cluster(alter)}),
      sample(ReplicaFetchRequest{.topics = {{"t", {{}}}}}, {on_topic(read)}),
      sample(ReplicaFetchRequest{.replica_id = 1, .topics = {{"t", {{}}}}}, {on_cluster(cluster_action)}),
      sample(ShippingPositionsRequest{{"t"}}, {on_topic(read)}),
      sample(FetchErasuresRequest{{{"t", {{}}}}}, {on_topic(read)}),
      sample(RecordErasureRequest{"t"}, {on_topic(remove)}),
      sample(CarryOutErasuresRequest{"t"}, {on_topic(remove)}),
      sample(ClusterStateRequest(), {on_cluster(describe)}),
      sample(InventoryRequest(), {on_cluster(describe)}),
      sample(MovePartitionsRequest(), {on_cluster(alter)}),
      sample(ElectRequest(), {on_cluster(alter)}),
      sample(RecoverRequest(), {on_cluster(alter)}),
      sample(DeleteTopicsRequest{{{"t"}}, {"t"}}, {on_topic(remove)}),
  };
}

/// On the topics that begin with "t", the group or transactional id "g", or the cluster.
AccessRule rule_for(AccessOperation operation, Kind kind, Permission permission = Permission::allow) {
  const std::string name(kind == Kind::topic ? "t" : kind == Kind::cluster ? cluster_resource : "g");
  return {kind,         name, kind == Kind::topic ? NamePattern::prefix : NamePattern::literal,
          "User:alice", "*",  operation,
          permission};
}

Path new_directory() {
  std::string path = std::filesystem::temp_directory_path() / "klog-test-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) fail_system(errno, "create", path);
  return path;
}

class Authorization : public testing::TestWithParam<Transport> {
 protected:
  void SetUp() override {
    BrokerConfig config;
    config.security.listeners = {.mechanisms = {mechanism}, .curve = server_keys_, .login_timeout = patience};
    UserList users;
    users.add_key("alice", keys_.public_key);
    users.set_password(
        "alice", mechanism,
        ScramCredential::of(mechanism, salt_password(mechanism, "secret", "salt", 4096), "salt", 4096));
    replace(file_name::users, users.encode());
    TopicEditor(directory()).create("t", {});
    id_of_t() = directory().topic("t").id;
    endpoint_ =
        server_.emplace(directory(), config, ServerAddresses{{{GetParam(), "127.0.0.1"}}}, ignore_notice)
            .start()
            .at(0);
  }

  void TearDown() override {
    operator_.reset();
    server_.reset();
    std::filesystem::remove_all(directory_);
  }

  LogDirectory directory() const { return {real_file_system(), directory_}; }

  std::unique_ptr<ClientConnection> connect(std::optional<CurveKeyPair> keys = {}) const {
    return connect_to(endpoint_, {.curve = std::move(keys), .server_keys = {server_keys_.public_key}},
                      deadline_after(patience));
  }

  std::unique_ptr<ClientConnection> connect_as_alice() const {
    auto connection = connect(keys_);
    if (GetParam() != Transport::kafka) return connection;
    ScramClient scram(mechanism, "alice", "secret");
    const auto exchange = [&](std::string token) {
      return call(*connection, SaslAuthenticateRequest{{std::move(token)}}).token.bytes;
    };
    call(*connection, SaslHandshakeRequest{std::string(name_of(mechanism))});
    scram.verify(exchange(scram.prove(exchange(scram.greeting()))));
    return connection;
  }

  void set_rules(const AccessRules& rules) {
    replace(file_name::acls, encode_rules(rules));
    if (!operator_) operator_ = connect_as_alice();
    call(*operator_, ApiVersionsRequest());  // It makes the server look at the files.
  }

  static void expect_denied(bool is_denied, const Sample& one, ClientConnection& connection) {
    for (int16_t version = one.api.versions.first; version <= one.api.versions.last; ++version)
      EXPECT_EQ(is_denial(one.send(connection, version)), is_denied) << one.api.name << " v" << version;
  }

 private:
  void replace(std::string_view name, const std::string& content) const {
    std::ofstream(directory_ / "new") << content;
    std::filesystem::rename(directory_ / "new", directory_ / name);
  }

  Path directory_ = new_directory();
  CurveKeyPair server_keys_ = CurveKeyPair::generate();
  CurveKeyPair keys_ = CurveKeyPair::generate();
  std::optional<BrokerServer> server_;
  Endpoint endpoint_;
  std::unique_ptr<ClientConnection> operator_;
};

TEST_P(Authorization, EachAdvertisedRequestHasASample) {
  const std::vector<Sample> all = samples();
  for (const auto& offered : call(*connect_as_alice(), ApiVersionsRequest()).apis)
    EXPECT_TRUE(std::ranges::any_of(all, [&](const Sample& one) { return one.api.key == offered.key; }))
        << offered.key;
}

TEST_P(Authorization, AStrangerIsAnsweredOnlyWhatALoginNeeds) {
  if (GetParam() != Transport::kafka) {
    EXPECT_THROW(connect(), Error);
    EXPECT_THROW(connect(CurveKeyPair::generate()), Error);
    return;
  }
  for (const Sample& one : samples()) {
    if (one.api.key == ApiVersionsRequest::api.key || one.api.key == SaslHandshakeRequest::api.key) continue;
    EXPECT_THROW(one.send(*connect(), one.api.versions.last), RetriableError) << one.api.name;
    if (one.api.key == SaslAuthenticateRequest::api.key) continue;
    const auto halfway = connect();
    call(*halfway, SaslHandshakeRequest{std::string(name_of(mechanism))});
    call(*halfway, SaslAuthenticateRequest{{"n,,n=alice,r=abc"}});
    EXPECT_THROW(one.send(*halfway, one.api.versions.last), RetriableError) << one.api.name;
  }
}

TEST_P(Authorization, EachRequestIsRefusedWithoutAnyOneOfItsPermissions) {
  const auto connection = connect_as_alice();
  for (const Sample& one : samples()) {
    set_rules({});
    expect_denied(!one.needs.empty(), one, *connection);
    for (const Need& need : one.needs) {
      AccessRules rules;
      for (const Kind kind : {Kind::topic, Kind::group, Kind::cluster, Kind::transactional_id})
        rules.insert(rule_for(AccessOperation::all, kind));
      for (const auto& [operation, kind] : need) rules.insert(rule_for(operation, kind, Permission::deny));
      set_rules(rules);
      expect_denied(true, one, *connection);
    }
  }
  EXPECT_EQ(directory().topic_names(), std::vector<std::string>{"t"});
  EXPECT_EQ(directory().topic("t").partition_count(), 1);
  EXPECT_TRUE(directory().topic("t").settings.empty());
}

TEST_P(Authorization, EachRequestIsServedWithNoMoreThanItsPermissions) {
  const auto connection = connect_as_alice();
  for (const Sample& one : samples()) {
    for (const bool takes_first : {true, false}) {
      AccessRules rules;
      for (const Need& need : one.needs) {
        const auto& [operation, kind] = takes_first ? need.front() : need.back();
        rules.insert(rule_for(operation, kind));
      }
      set_rules(rules);
      expect_denied(false, one, *connection);
    }
  }
}

TEST_P(Authorization, TransactionsShowOnlyTheIdsAndTopicsThatMayBeDescribed) {
  TopicEditor(directory()).create("hidden", {});
  const auto connection = connect_as_alice();
  set_rules({{Kind::topic, "*", NamePattern::literal, "User:*"},
             {Kind::transactional_id, "*", NamePattern::literal, "User:*"}});
  for (const char* id : {"g", "hidden"}) {
    const auto producer = call(*connection, InitProducerIdRequest{id, 600'000});
    const AddPartitionsToTxnRequest request{
        {}, id, producer.producer_id, producer.epoch, {{"t", {0}}, {"hidden", {0}}}};
    ASSERT_EQ(error_in(call(*connection, request, 3)), KafkaError::none);
  }
  set_rules({rule_for(AccessOperation::describe, Kind::topic),
             rule_for(AccessOperation::describe, Kind::transactional_id)});
  const auto listed = call(*connection, ListTransactionsRequest()).transactions;
  ASSERT_EQ(listed.size(), 1);
  EXPECT_EQ(listed[0].transactional_id, "g");
  const auto topics = call(*connection, DescribeTransactionsRequest{{"g"}}).transactions.at(0).topics;
  ASSERT_EQ(topics.size(), 1);
  EXPECT_EQ(topics[0].name, "t");
}

TEST_P(Authorization, NoAnswerRevealsWhatMayNotBeDescribed) {
  TopicEditor(directory()).create("hidden", {});
  const Uuid id = Uuid::parse(directory().topic("hidden").id);
  const auto connection = connect_as_alice();
  set_rules({{Kind::topic, "*", NamePattern::literal, "User:*"},
             {Kind::group, "*", NamePattern::literal, "User:*"}});
  for (const char* group : {"g", "hidden"})
    call(*connection,
         OffsetCommitRequest{.group = group,
                             .topics = {{"t", {{0, Offset(0)}}}, {"hidden", {{0, Offset(0)}}}}},
         9);
  ASSERT_EQ(call(*connection, ListGroupsRequest()).groups.size(), 2);

  set_rules({rule_for(AccessOperation::read, Kind::topic), rule_for(AccessOperation::read, Kind::group)});
  const auto expect_only = [](const auto& entries, auto name, std::string_view expected) {
    ASSERT_EQ(entries.size(), 1);
    EXPECT_EQ(std::invoke(name, entries.front()), expected);
  };
  expect_only(call(*connection, MetadataRequest()).topics, &MetadataResponse::Topic::name, "t");
  expect_only(call(*connection, MetadataRequest{{{}}}, 0).topics, &MetadataResponse::Topic::name, "t");
  expect_only(call(*connection, ListGroupsRequest()).groups, &ListGroupsResponse::Group::group, "g");
  const auto topic_name = &PerTopic<OffsetFetchResponse::Partition>::name;
  expect_only(call(*connection, OffsetFetchRequest{"g"}, 7).topics, topic_name, "t");
  const OffsetFetchRequest all{.groups = {{"g"}}};
  expect_only(call(*connection, all, 9).groups.at(0).topics, topic_name, "t");
  expect_only(call(*connection, all, 10).groups.at(0).topics, topic_name, directory().topic("t").id);
  const OffsetFetchRequest both_ways{
      .groups = {{"g"}, {.group = "g", .topics = ByTopic<int32_t>{{"t", {0}}}}}};
  expect_only(call(*connection, both_ways, 9).groups.at(0).topics, topic_name, "t");

  const auto named =
      call(*connection, MetadataRequest{{{{.name = "hidden"}, {.name = "missing"}, {.id = id}}}}).topics;
  ASSERT_EQ(named.size(), 3);
  for (const auto& topic : named) {
    EXPECT_EQ(topic.error, KafkaError::topic_authorization_failed);
    EXPECT_TRUE(topic.partitions.empty());
    EXPECT_NE(topic.name.has_value(), topic.id != Uuid());
  }
  const auto deleted = call(*connection, DeleteTopicsRequest{{{.id = id}}}).topics.at(0);
  EXPECT_EQ(deleted.error, KafkaError::topic_authorization_failed);
  EXPECT_FALSE(deleted.name);
}

TEST_P(Authorization, ListsOfTopicsShowOnlyWhatMayBeDescribedAndWhatMayBeDoneThere) {
  TopicEditor(directory()).create("hidden", {});
  TopicEditor(directory()).create("unseen", {});
  set_rules({rule_for(AccessOperation::read, Kind::topic),
             rule_for(AccessOperation::describe_configs, Kind::cluster)});
  const auto connection = connect_as_alice();
  const auto page = call(*connection, DescribeTopicPartitionsRequest{.max_partitions = 1});
  ASSERT_EQ(page.topics.size(), 1);
  EXPECT_EQ(page.topics[0].name, "t");
  EXPECT_FALSE(page.next);
  constexpr int32_t read_and_describe = 1 << 3 | 1 << 8;
  EXPECT_EQ(page.topics[0].operations, read_and_describe);
  EXPECT_EQ(call(*connection, MetadataRequest{.wants_topic_operations = true}).topics.at(0).operations,
            read_and_describe);
  const auto resources = call(*connection, ListConfigResourcesRequest{{ResourceType::topic}}).resources;
  ASSERT_EQ(resources.size(), 1);
  EXPECT_EQ(resources[0].name, "t");
}

TEST_P(Authorization, OffsetsByIdNeedTheirTopicsPermissions) {
  TopicEditor(directory()).create("hidden", {});
  set_rules({rule_for(AccessOperation::read, Kind::topic), rule_for(AccessOperation::read, Kind::group)});
  const auto connection = connect_as_alice();
  for (const std::string name : {"t", "hidden"}) {
    const std::string id = directory().topic(name).id;
    const KafkaError expected = name == "t" ? KafkaError::none : KafkaError::topic_authorization_failed;
    const OffsetCommitRequest commit{.group = "g", .topics = {{id, {{0, Offset(0)}}}}};
    EXPECT_EQ(error_in(call(*connection, commit, 10)), expected);
    const OffsetFetchRequest fetch{.groups = {{.group = "g", .topics = ByTopic<int32_t>{{id, {0}}}}}};
    EXPECT_EQ(error_in(call(*connection, fetch, 10)), expected);
  }
}

TEST_P(Authorization, AConsumerGroupShowsAndMatchesOnlyTopicsThatMayBeDescribed) {
  TopicEditor(directory()).create("hidden", {});
  set_rules({rule_for(AccessOperation::read, Kind::topic), rule_for(AccessOperation::read, Kind::group)});
  const auto connection = connect_as_alice();
  const ConsumerGroupHeartbeatRequest join{.group = "g",
                                           .member_id = "m",
                                           .rebalance_timeout_ms = 1000,
                                           .pattern = ".*",
                                           .owned = std::vector<PartitionsOfTopicId>()};
  const auto topics = call(*connection, join).assignment.value().topics;
  ASSERT_EQ(topics.size(), 1);
  EXPECT_EQ(topics[0].id.text(), directory().topic("t").id);

  set_rules({rule_for(AccessOperation::read, Kind::group)});
  const auto described = call(*connection, ConsumerGroupDescribeRequest{{"g"}}).groups.at(0);
  EXPECT_EQ(described.error, KafkaError::topic_authorization_failed);
  EXPECT_TRUE(described.members.empty());
}

TEST_P(Authorization, TheAllowedPartOfARequestIsServed) {
  set_rules({rule_for(AccessOperation::read, Kind::topic)});
  const auto connection = connect_as_alice();
  const FetchRequest::Partition start{.offset = Offset(0)};
  const auto topics =
      call(*connection, FetchRequest{.topics = {{"other", {start}}, {"t", {start}}}}, 12).topics;
  ASSERT_EQ(topics.size(), 2);
  for (const auto& topic : topics) EXPECT_EQ(error_in(topic) == KafkaError::none, topic.name == "t");

  // The only way to tell a producer that waits for no answer.
  connection->send(encode_request(ProduceRequest{.acks = 0, .topics = {{"t", {{}}}}}, 7, 1, "test"));
  EXPECT_THROW(call(*connection, ApiVersionsRequest()), RetriableError);
}

TEST_P(Authorization, AnIdIsAuthorizedAsItsTopicAndDoesNotRevealItsName) {
  TopicEditor(directory()).create("hidden", {});
  const std::string hidden = directory().topic("hidden").id;
  set_rules({rule_for(AccessOperation::all, Kind::topic)});
  const auto connection = connect_as_alice();
  const FetchRequest::Partition start{.offset = Offset(0)};
  const auto fetched =
      call(*connection, FetchRequest{.topics = {{hidden, {start}}, {id_of_t(), {start}}}}).topics;
  ASSERT_EQ(fetched.size(), 2);
  EXPECT_EQ(error_in(fetched[0]), KafkaError::topic_authorization_failed);
  EXPECT_EQ(error_in(fetched[1]), KafkaError::none);

  const auto produced = call(*connection, ProduceRequest{.topics = {{hidden, {{}}}}}).topics.at(0);
  EXPECT_EQ(error_in(produced), KafkaError::topic_authorization_failed);
  EXPECT_THAT(produced.partitions.at(0).message.value_or(""), testing::Not(testing::HasSubstr("hidden")));
}

TEST_P(Authorization, ACollisionDoesNotNameTheOtherTopic) {
  TopicEditor(directory()).create("t_hidden", {});
  set_rules({rule_for(AccessOperation::create, Kind::topic)});
  const auto topics = call(*connect_as_alice(), CreateTopicsRequest{{{"t.hidden"}, {"t!"}}}).topics;
  for (const auto& topic : topics) EXPECT_EQ(topic.error, KafkaError::invalid_topic);
  EXPECT_THAT(topics.at(0).message.value(), testing::HasSubstr("collides with another topic"));
  EXPECT_THAT(topics.at(1).message.value(), testing::HasSubstr("is not a topic name"));
}

TEST_P(Authorization, ACollisionThatOnlyTheStoreFindsHasTheSameCode) {
  TopicEditor(directory()).create("t_hidden", {});
  ThreadPool threads(1, ignore_notice);
  DirectoryCache cache(directory(), 0, threads);
  DirectoryStore store(directory(), cache, {}, ignore_notice);
  const auto code_for = [&](const std::string& name) {
    return attempt(ignore_notice, [&] { store.create_topic(name, {.partitions = 1}, {}); }).error;
  };
  EXPECT_EQ(code_for("t.hidden"), KafkaError::invalid_topic);
  EXPECT_EQ(code_for("t_hidden"), KafkaError::topic_already_exists);
}

TEST_P(Authorization, LogDirsListAPartitionThatHasNoDirectoryYetAndNoneThatIsLost) {
  TopicEditor(directory()).create(offsets_topic, {.partitions = 2});  // Its directories come with commits.
  std::filesystem::remove_all(directory().partition({"t", 0}).directory());
  set_rules({rule_for(AccessOperation::describe, Kind::cluster)});
  const auto topics = call(*connect_as_alice(), DescribeLogDirsRequest()).directories.at(0).topics;
  ASSERT_EQ(topics.size(), 1);
  EXPECT_EQ(topics[0].name, offsets_topic);
  ASSERT_EQ(topics[0].partitions.size(), 2);
  EXPECT_EQ(topics[0].partitions[1].bytes, 0);
}

INSTANTIATE_TEST_SUITE_P(Transports, Authorization, testing::Values(Transport::kafka, Transport::zmq_tcp));

}  // namespace
}  // namespace klog
