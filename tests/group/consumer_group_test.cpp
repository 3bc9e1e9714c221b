#include "libklog/group/consumer/consumer_group.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "libklog/group/consumer/migration.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

using namespace std::chrono_literals;

/// A topic's id is its name, filled up with zeros. A pattern is a prefix.
class PlainTopics final : public TopicSource {
 public:
  std::optional<TopicShape> find(const std::string& name) override {
    if (!sizes.contains(name)) return std::nullopt;
    return TopicShape{id_of(name), sizes.at(name)};
  }
  std::set<std::string> match(const std::string& pattern) override {
    std::set<std::string> names;
    for (const auto& [name, size] : sizes) {
      if (name.starts_with(pattern) && name != hidden) names.insert(name);
    }
    return names;
  }
  std::string user() const override { return hidden.empty() ? "owner" : "guest"; }

  static RawTopicId id_of(const std::string& name) {
    RawTopicId id{};
    store_bytes(id.data(), name);
    return id;
  }

  std::map<std::string, int32_t> sizes{{"t", 4}};
  std::string hidden;
};

std::string words_for(const AssignedPartitions& partitions) {
  std::vector<std::string> words;
  for (const PartitionById& id : partitions)
    words.push_back(fmt::format("{}{}", id.topic.data(), id.partition));
  return fmt::format("[{}]", fmt::join(words, " "));
}

std::string classic_subscription(const std::vector<TopicPartition>& owned = {}) {
  // Version 1: the topic t, no user data, and what the member owns, in the form of an assignment's list.
  const std::string assignment = encode_consumer_assignment(owned);
  return std::string("\0\1\0\0\0\1\0\1t\xff\xff\xff\xff", 13) + assignment.substr(2, assignment.size() - 6);
}

/// Plays the members of one group. Each takes its assignment at once, and says so in its next heartbeat. What
/// one hears is its epoch and any assignment, or the error's number.
class ConsumerProtocol : public testing::Test {
 protected:
  struct Client {
    int32_t epoch = 0;
    AssignedPartitions owned;
    std::optional<std::string> instance;
  };

  std::string send(const std::string& id, ConsumerHeartbeat request) {
    Client& client = clients[id];
    request.caller.member_id = id;
    request.caller.instance_id = client.instance;
    const auto quiet = group.quiet_heartbeat(request, topics, now);
    const HeartbeatResult result = quiet ? *quiet : group.heartbeat(request, topics, now);
    was_quiet = quiet.has_value();
    if (result.error != GroupError::none) return fmt::format("error {}", static_cast<int>(result.error));
    client.epoch = result.epoch;
    if (result.assignment) client.owned = *result.assignment;
    return fmt::format("{}{}", result.epoch, result.assignment ? words_for(*result.assignment) : "");
  }
  std::string join(const std::string& id,
                   ConsumerHeartbeat request = {.topics = std::set<std::string>{"t"}}) {
    request.caller.generation = member_epoch::joining;
    request.rebalance_timeout_ms = 20'000;
    request.owned.emplace();
    return send(id, std::move(request));
  }
  std::string beat_at(const std::string& id, int32_t epoch) {
    return send(id, {.caller = {.generation = epoch}, .owned = clients[id].owned});
  }
  std::string beat(const std::string& id) { return beat_at(id, clients[id].epoch); }
  void settle() {
    for (int round = 0; round < 3; ++round) {
      for (const auto& entry : group.snapshot().members) beat(entry.first);
    }
    ASSERT_EQ(group.state(), ConsumerGroupState::stable);
  }
  std::string owned_by(const std::string& id) { return words_for(clients[id].owned); }

  JoinResult classic_join(const std::string& id, const std::vector<TopicPartition>& owned = {}) {
    return group.classic_join({.caller = {id},
                               .session_timeout = 30s,
                               .rebalance_timeout = 20s,
                               .protocol_type = "consumer",
                               .protocols = {{"sticky", classic_subscription(owned)}}},
                              topics, now);
  }
  std::vector<TopicPartition> classic_sync(const std::string& id, int32_t generation) {
    const SyncResult result = group.classic_sync({.caller = {id, {}, generation}}, topics, now);
    EXPECT_EQ(result.error, GroupError::none);
    return decode_consumer_assignment(result.assignment);
  }

  /// Replays the records that the group's changes make, and returns their types. A tombstone's is negative.
  std::vector<int> store() {
    const GroupParts parts = group.take_changes();
    return store(group.snapshot(parts), parts);
  }
  std::vector<int> store(const StoredConsumerGroup& wanted, const GroupParts& parts) {
    BatchBuilder batch;
    add_differences(batch, "g", log, wanted, parts);
    std::vector<int> types;
    if (batch.empty()) return types;
    ByteBuffer scratch;
    const std::span<char> sealed = batch.finish({}, scratch);
    for (const Entry& entry : decode({sealed.data(), sealed.size()})) {
      const auto key = std::get<ConsumerGroupKey>(decode_offsets_topic_key(entry.key.value()));
      log.replay(key, {.value = entry.value});
      types.push_back(static_cast<int>(key.type) * (entry.value ? 1 : -1));
    }
    return types;
  }

  Deadline now = Deadline() + 1h;
  PlainTopics topics;
  ConsumerGroup::Rules rules{.max_members = 60};
  ConsumerGroup group{rules, {}, now};
  StoredConsumerGroup log;
  std::map<std::string, Client> clients;
  bool was_quiet = false;
};

TEST_F(ConsumerProtocol, APartitionMovesOnlyOnceItsOwnerHasGivenItUp) {
  EXPECT_EQ(join("a"), "1[t0 t1 t2 t3]");
  EXPECT_EQ(join("b"), "2[]");
  EXPECT_EQ(beat("a"), "1[t0 t1]");
  EXPECT_EQ(beat("b"), "2");
  EXPECT_EQ(send("a", {.caller = {.generation = 1}}), "1") << "no list of partitions gives none up";
  EXPECT_EQ(group.state(), ConsumerGroupState::reconciling);
  EXPECT_EQ(beat("a"), "2");
  EXPECT_EQ(beat("b"), "2[t2 t3]");
  EXPECT_EQ(group.state(), ConsumerGroupState::stable);
  EXPECT_EQ(beat("a"), "2");
  EXPECT_TRUE(was_quiet);

  EXPECT_EQ(beat_at("b", member_epoch::leaving), "-1");
  EXPECT_EQ(group.state(), ConsumerGroupState::assigning);
  EXPECT_EQ(beat("a"), "3[t0 t1 t2 t3]");
}

TEST_F(ConsumerProtocol, OfFiftyMembersOnlyThoseThatLoseAPartitionHearOfANewOne) {
  topics.sizes["t"] = 200;
  for (int number = 0; number < 50; ++number) join(fmt::format("m{}", number));
  settle();
  join("new");
  int disturbed = 0;
  for (int number = 0; number < 50; ++number) {
    if (beat(fmt::format("m{}", number)) != "51") ++disturbed;
  }
  EXPECT_EQ(disturbed, 3);
  settle();
  EXPECT_EQ(clients["new"].owned.size(), 3);
}

TEST_F(ConsumerProtocol, FencesAWrongEpochButNotAMemberThatHasMissedAnAnswer) {
  join("a");
  join("b");
  settle();
  EXPECT_EQ(beat_at("a", 1), "2[t0 t1]");
  EXPECT_EQ(beat_at("a", 3), "error 110");
  clients["a"].owned = clients["b"].owned;
  EXPECT_EQ(beat_at("a", 1), "error 110");
  EXPECT_EQ(beat_at("stranger", 2), "error 25");
  EXPECT_EQ(join("a"), "2[t0 t1]");
  group.note_lost_answer("a");
  EXPECT_EQ(beat("a"), "2[t0 t1]");
}

TEST_F(ConsumerProtocol, AdmitsCommitsOnlyAtTheMembersEpoch) {
  join("a");
  join("b");
  beat("a");
  EXPECT_EQ(group.check_epoch({"a", {}, 1, true}), GroupError::none) << "it commits what it gives up";
  beat("a");
  EXPECT_EQ(group.check_epoch({"a", {}, 1, true}), GroupError::stale_member_epoch);
  EXPECT_EQ(group.check_epoch({"a", {}, 2, false}), GroupError::unsupported_version);
  EXPECT_EQ(group.check_epoch({}), GroupError::unknown_member);
}

TEST_F(ConsumerProtocol, RemovesAMemberThatIsSilentOrKeepsWhatItShouldGiveUp) {
  join("a");
  join("b");
  beat("a");
  EXPECT_EQ(group.next_deadline(), now + 20s);
  now += 20s;
  EXPECT_EQ(group.advance(now), Strings{"a"});
  EXPECT_EQ(beat("b"), "3[t0 t1 t2 t3]");
  EXPECT_EQ(group.advance(now + 44s), Strings());
  EXPECT_EQ(group.advance(now + 45s), Strings{"b"});
  EXPECT_TRUE(group.empty());
}

TEST_F(ConsumerProtocol, AStaticMemberComesBackToItsPartitionsUnnoticed) {
  clients["a"].instance = clients["again"].instance = "one";
  join("a");
  join("b");
  settle();
  EXPECT_EQ(join("again"), "error 111");
  EXPECT_EQ(beat_at("a", member_epoch::away), "-2");
  EXPECT_EQ(beat("b"), "2");
  EXPECT_EQ(join("again"), "2[t0 t1]");
  EXPECT_EQ(beat("b"), "2");
  EXPECT_EQ(beat_at("a", 2), "error 82");
  EXPECT_EQ(group.leave({.instance_id = "one"}), GroupError::none);
  EXPECT_EQ(beat("b"), "3[t0 t1 t2 t3]");
}

TEST_F(ConsumerProtocol, FollowsTopicsThatComeGrowAndGo) {
  topics.sizes = {{"p", 1}};
  EXPECT_EQ(join("a", {.topics = std::set<std::string>{"t"}, .pattern = "p"}), "1[p0]");
  topics.sizes = {{"p", 2}, {"pq", 1}, {"t", 1}, {"other", 1}};
  now += 5s;
  EXPECT_EQ(beat("a"), "2[p0 p1 pq0 t0]");
  topics.sizes.erase("p");
  now += 5s;
  EXPECT_EQ(beat("a"), "2[pq0 t0]");
  EXPECT_EQ(beat("a"), "3");
  EXPECT_EQ(send("a", {.caller = {.generation = 3}, .pattern = ""}), "3[t0]");
}

TEST_F(ConsumerProtocol, APatternKeepsTheViewOfOneUserWhileThatOneCalls) {
  topics.sizes = {{"p", 1}, {"pq", 1}};
  join("a", {.pattern = "p"});
  topics.hidden = "pq";
  now += 5s;
  EXPECT_EQ(beat("a"), "1");
  now += 40s;
  EXPECT_EQ(beat("a"), "1[p0]");
}

TEST_F(ConsumerProtocol, TheRangeAssignorCutsEqualTopicsAlike) {
  topics.sizes = {{"t", 3}, {"u", 3}};
  const std::set<std::string> both{"t", "u"};
  join("b", {.topics = both, .assignor = "range"});
  join("a", {.topics = both});
  settle();
  EXPECT_EQ(group.assignor(), "range");
  EXPECT_EQ(owned_by("a"), "[t0 t1 u0 u1]");
  EXPECT_EQ(owned_by("b"), "[t2 u2]");
}

TEST_F(ConsumerProtocol, TheRangeAssignorBeginsWithStaticMembers) {
  clients["b"].instance = "two";
  clients["c"].instance = "one";
  for (const char* id : {"a", "b", "c"})
    join(id, {.topics = std::set<std::string>{"t"}, .assignor = "range"});
  settle();
  EXPECT_EQ(owned_by("c") + owned_by("b") + owned_by("a"), "[t0 t1][t2][t3]");
}

TEST_F(ConsumerProtocol, RefusesAMemberTooMany) {
  for (int number = 0; number < 60; ++number) join(fmt::format("m{}", number));
  EXPECT_EQ(join("late"), "error 81");
}

TEST_F(ConsumerProtocol, WritesOnlyWhatHasChangedInAnOrderThatKafkaLoads) {
  using Types = std::vector<int>;
  join("a", {.pattern = "t"});
  EXPECT_EQ(store(), (Types{5, 16, 3, 7, 6, 8}));
  beat("a");
  EXPECT_EQ(store(), Types());
  beat_at("a", member_epoch::leaving);
  EXPECT_EQ(store(), (Types{-8, -7, -5, -16, 3}));
  EXPECT_EQ(store({}, log.parts()), (Types{-6, -3}));
  EXPECT_TRUE(log.empty());
}

TEST_F(ConsumerProtocol, NeverGivesAPartitionToTwoWhateverHappensAndThroughRestarts) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 chance(seed);
    log = {};
    group = ConsumerGroup(rules, log, now);
    clients.clear();
    topics.sizes = {{"t", 5}, {"u", 3}};
    const std::vector<std::set<std::string>> choices{{"t"}, {"u"}, {"t", "u"}};
    for (int step = 0; step < 200; ++step) {
      const std::string id = fmt::format("m{}", chance() % 5);
      const auto what = chance() % 12;
      if (!clients.contains(id)) {
        join(id, {.topics = choices[chance() % 3]});
      } else if (what == 0) {
        beat_at(id, member_epoch::leaving);
        clients.erase(id);
      } else if (what == 1) {
        send(id, {.caller = {.generation = clients[id].epoch}, .topics = choices[chance() % 3]});
      } else if (what == 2) {
        group = ConsumerGroup(rules, log, now);
      } else {
        ASSERT_FALSE(beat(id).starts_with("error"));
      }
      store();
      ASSERT_TRUE(log.members == group.snapshot().members);
      AssignedPartitions held;
      for (const auto& entry : log.members) {
        AssignedPartitions own = entry.second.current.value().assigned;
        own.merge(AssignedPartitions(entry.second.current.value().revoking));
        held.merge(own);
        ASSERT_EQ(words_for(own), "[]") << "two members hold these";
      }
    }
    if (!clients.empty()) settle();
  }
}

TEST_F(ConsumerProtocol, AClassicMemberTakesEachStepByJoiningAgain) {
  const std::vector<TopicPartition> all{{"t", 0}, {"t", 1}, {"t", 2}, {"t", 3}};
  const std::vector<TopicPartition> half{{"t", 0}, {"t", 1}};
  EXPECT_EQ(classic_join("old").generation, 1);
  EXPECT_EQ(classic_sync("old", 1), all);
  EXPECT_EQ(join("new"), "2[]");
  EXPECT_EQ(group.classic_heartbeat({"old", {}, 1}, now), GroupError::rebalance_in_progress);
  EXPECT_EQ(classic_join("old", all).generation, 1);
  EXPECT_EQ(classic_sync("old", 1), half);
  EXPECT_EQ(beat("new"), "2");
  EXPECT_EQ(classic_join("old", half).generation, 2);
  EXPECT_EQ(classic_sync("old", 2), half);
  EXPECT_EQ(beat("new"), "2[t2 t3]");
  EXPECT_EQ(group.classic_heartbeat({"old", {}, 2}, now), GroupError::none);
  EXPECT_EQ(group.check_epoch({"old", {}, 1}), GroupError::illegal_generation);
  EXPECT_EQ(group.classic_join({.protocol_type = "connect", .protocols = {{"sticky"}}}, topics, now).error,
            GroupError::inconsistent_protocol);
  store();
  EXPECT_TRUE(log.members == group.snapshot().members);
}

TEST_F(ConsumerProtocol, AGroupChangesItsProtocolAndBackWithItsGenerationAndPartitions) {
  const std::string assignment = encode_consumer_assignment({{"t", 0}, {"t", 1}, {"t", 2}, {"t", 3}});
  GroupMetadata metadata{"consumer", 7, "sticky", "old", {}, {}};
  metadata.members.push_back({"old", {}, "c", "h", 20'000, 30'000, classic_subscription(), assignment});
  ClassicGroup before(ClassicGroup::Rules{});
  before.restore(metadata, now);
  group = ConsumerGroup(rules, as_consumer_group(before, topics), now);
  EXPECT_EQ(join("new"), "8[]");
  EXPECT_EQ(group.check_epoch({"old", {}, 7}), GroupError::none);

  beat_at("new", member_epoch::leaving);
  ASSERT_TRUE(group.has_only_classic_members());
  ClassicGroup after(ClassicGroup::Rules{});
  after.restore(as_classic_group(group.snapshot(), topics), now);
  EXPECT_EQ(after.heartbeat({"old", {}, 7}, now), GroupError::rebalance_in_progress);
  EXPECT_EQ(after.snapshot().members.at(0).assignment, assignment);

  metadata.members[0].assignment.replace(assignment.size() - 4, 4, std::string("\0\0\0\1x", 5));
  ClassicGroup custom(ClassicGroup::Rules{});
  custom.restore(metadata, now);
  EXPECT_THAT([&] { as_consumer_group(custom, topics); }, fails_with(ErrorCode::unsupported));
}

TEST(UniformAssignor, MovesNoMoreThanTheBalanceNeeds) {
  const RawTopicId t = PlainTopics::id_of("t");
  const RawTopicId u = PlainTopics::id_of("u");
  std::vector<AssignedPartitions> last(3);
  for (int32_t number = 0; number < 10; ++number) {
    last[0].insert({t, number});
    last[1].insert({u, number});
  }
  std::vector<Subscriber> members;
  for (const AssignedPartitions& target : last) members.push_back({{t, u}, &target});
  const auto targets = assign_uniformly(members, {{t, 10}, {u, 10}});
  EXPECT_TRUE(std::ranges::includes(last[0], targets[0]));
  EXPECT_TRUE(std::ranges::includes(last[1], targets[1]));
  EXPECT_EQ(targets[2].size(), 6);
}

TEST(UniformAssignor, BalancesMembersWithDifferentSubscriptions) {
  const RawTopicId t = PlainTopics::id_of("t");
  const RawTopicId u = PlainTopics::id_of("u");
  const AssignedPartitions none;
  const std::vector<Subscriber> members{{{t}, &none}, {{t, u}, &none}, {{u}, &none}, {{}, &none}};
  const auto targets = assign_uniformly(members, {{t, 2}, {u, 8}});
  EXPECT_EQ(words_for(targets[0]), "[t0 t1]");
  EXPECT_EQ(targets[1].size(), 4);
  EXPECT_EQ(targets[2].size(), 4);
  EXPECT_TRUE(targets[3].empty());
}

}  // namespace
}  // namespace klog::test
