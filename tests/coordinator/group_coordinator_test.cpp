#include "libklog/coordinator/groups/group_coordinator.h"

#include "libklog/client/group_admin.h"
#include "libklog/group/membership.h"
#include "libklog/metadata/directory/directory_cache.h"
#include "libklog/storage/compaction/compaction.h"
#include "tests/coordinator/server_parts.h"

namespace klog::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

const TopicPartition t0{"t", 0};

class Coordinator : public testing::Test {
 protected:
  Coordinator() {
    append_each(fs, {"a", "b", "c"});
    start();
  }
  ~Coordinator() override { stop(); }

  void start(const GroupLimits& limits = {.min_session_timeout = 1ms}) {
    stop();
    server.emplace(directory, /*is_in_cluster=*/false);
    metadata.emplace(directory, 1, server->queues.background);
    metadata->listen([this](const MetadataDelta& delta) {
      if (!delta.deleted_topics.empty()) server->partitions.forget(*delta.topics.begin());
    });
    groups.emplace(directory, server->queues, *metadata, server->partitions, ignore_notice, limits);
    groups->start();
  }
  /// As in a crash, nothing is synced.
  void stop() {
    if (server) server->threads.stop();
    groups.reset();
    metadata.reset();
    server.reset();
  }

  /// Calls a function of the coordinator that takes a group, `arguments` and a Reply<Result...>.
  template <typename... Result>
  Awaited<Result...> ask(auto function, const std::string& group, auto... arguments) {
    const Awaited<Result...> answer;
    std::invoke(function, *groups, group, std::move(arguments)..., answer.reply());
    return answer;
  }

  Awaited<JoinResult> begin_join(const std::string& group, Duration session = 10min) {
    const std::string subscription("\0\0\0\0\0\1\0\1t", 9);
    return ask<JoinResult>(&GroupCoordinator::join, group,
                           Join{.session_timeout = session,
                                .rebalance_timeout = 10min,
                                .protocol_type = "consumer",
                                .protocols = {{"range", subscription}},
                                .can_fetch_id = false});
  }

  /// Makes `member` the only one of an empty group, and the owner of t-0.
  KafkaError join(const std::string& group = "g", Duration session = 10min) {
    const auto joined = begin_join(group, session);
    if (joined.error() != KafkaError::none) return joined.error();
    member = {joined.result().member_id, {}, joined.result().generation};
    const Sync sync{.caller = member, .shares = {{member.member_id, encode_consumer_assignment({t0})}}};
    return ask<SyncResult>(&GroupCoordinator::sync, group, sync).error();
  }

  /// A heartbeat of the consumer protocol, in which the member owns nothing. Any error is in the result.
  HeartbeatResult beat(const std::string& id, int32_t epoch) {
    ConsumerHeartbeat request{.caller = {id, {}, epoch}, .owned = AssignedPartitions()};
    if (epoch == member_epoch::joining) {
      request.rebalance_timeout_ms = 600'000;
      request.topics = std::set<std::string>{"t"};
    }
    const auto answer =
        ask<HeartbeatResult>(&GroupCoordinator::consumer_heartbeat, "g", request, TopicViewer());
    if (answer.error() != KafkaError::none) return {static_cast<GroupError>(answer.error())};
    return answer.result();
  }

  KafkaError heartbeat() { return ask<>(&GroupCoordinator::heartbeat, "g", member).error(); }
  void leave(const std::string& group = "g") {
    ask<std::vector<GroupError>>(&GroupCoordinator::leave, group, std::vector{member}).error();
  }

  static KafkaError error_of(const Awaited<PartitionErrors>& answer) {
    return answer.result().empty() ? answer.error() : answer.result().begin()->second;
  }
  KafkaError commit(int64_t offset, const Caller& caller = {}, const std::string& text = "",
                    const TopicPartition& id = t0, const std::string& group = "g") {
    const GroupOffsets offsets{{id, {{Offset(offset), LeaderEpoch(-1), text}}}};
    return error_of(ask<PartitionErrors>(&GroupCoordinator::commit, group, caller, offsets));
  }
  int64_t committed(const std::string& group = "g") {
    const auto fetched = ask<FetchedOffsets>(&GroupCoordinator::fetch_offsets, group);
    EXPECT_EQ(fetched.error(), KafkaError::none);
    const GroupOffsets& offsets = fetched.result().offsets;
    return offsets.contains(t0) ? offsets.at(t0).offset.value : -1;
  }

  KafkaError remove() { return ask<>(&GroupCoordinator::remove, "g").error(); }
  KafkaError remove_offset() {
    return error_of(ask<PartitionErrors>(&GroupCoordinator::remove_offsets, "g", Partitions{t0}));
  }
  GroupSummary describe() {
    return ask<std::optional<GroupSummary>>(&GroupCoordinator::describe, "g").result().value();
  }
  GroupSummaries list() {
    const Awaited<GroupSummaries> listed;
    groups->list(listed.reply());
    return listed.result();
  }

  /// Puts all groups into one partition, whose segments are small and keep no tombstones.
  void crowd_groups() {
    TopicEditor(directory).create(
        offsets_topic,
        {.partitions = 1,
         .set = {{"cleanup.policy", "compact"}, {"segment.bytes", "1K"}, {"delete.retention.ms", "0"}}});
  }
  PartitionDirectory home() { return home_of_group(directory, directory.topic(offsets_topic), "g"); }
  void append_on_path(std::string batch) {
    PartitionWriter(PartitionAccess(home(), WriteClaim(fs, "data")), TopicSettings())
        .lock_for_write()
        .append(batch);
  }
  std::unique_ptr<GroupAdmin> on_path() {
    return make_group_admin(fs, parse_target(fs, "data"), ignore_notice);
  }
  void reset_on_path(int64_t offset) {
    on_path()->alter("g", [&](const Positions& /*committed*/) { return Positions{{t0, Offset(offset)}}; });
  }

  MemoryFileSystem fs;
  LogDirectory directory{fs, "data"};
  std::optional<ServerParts> server;
  std::optional<DirectoryCache> metadata;
  std::optional<GroupCoordinator> groups;
  Caller member;
};

TEST_F(Coordinator, KeepsAnAcknowledgedCommitAndItsMembersThroughAPowerCut) {
  join();
  ASSERT_EQ(commit(2, member), KafkaError::none);
  stop();
  fs.restart(MemoryFileSystem::Loss::unsynced);
  start();
  EXPECT_EQ(committed(), 2);
  EXPECT_EQ(heartbeat(), KafkaError::none);
  EXPECT_THAT([&] { reset_on_path(0); }, fails_with(ErrorCode::busy));
}

TEST_F(Coordinator, MakesTheRecordsBelowACommitDurableFirst) {
  {
    PartitionWriter writer = open_writer(fs);
    append(writer, {"unsynced"});
  }
  ASSERT_EQ(commit(4), KafkaError::none);
  stop();
  fs.restart(MemoryFileSystem::Loss::unsynced);
  EXPECT_EQ(read_all(fs).size(), 4);
}

TEST_F(Coordinator, CreatesNoTopicForReaders) {
  EXPECT_EQ(committed(), -1);
  EXPECT_EQ(heartbeat(), KafkaError::unknown_member_id);
  EXPECT_THAT(list(), IsEmpty());
  EXPECT_FALSE(directory.find_topic(offsets_topic));
}

TEST_F(Coordinator, FetchesAndListsWithoutReadingTheLog) {
  commit(2);
  committed();
  list();
  const int64_t read_before = fs.log_bytes_read();
  EXPECT_EQ(committed(), 2);
  EXPECT_EQ(list().size(), 1);
  EXPECT_EQ(groups->await_stored_groups(no_deadline).at("g").offsets.at(t0).offset, Offset(2));
  EXPECT_EQ(fs.log_bytes_read(), read_before);
}

TEST_F(Coordinator, ShowsEachCommitOfALocalToolThroughRollsAndCompactions) {
  crowd_groups();
  OffsetStore store(directory, "g");
  for (int i = 0; i < 60; ++i) {
    store.commit({{t0, {{Offset(i % 3)}}}});
    ASSERT_EQ(committed(), i % 3);
  }
}

TEST_F(Coordinator, ForgetsAGroupWhoseTombstoneItHasNeverSeen) {
  crowd_groups();
  commit(2);
  EXPECT_EQ(committed(), 2);
  OffsetStore(directory, "g").forget();
  for (const auto later : {1h, 2h}) {
    compact_partition(home(), directory.settings_of(directory.topic(offsets_topic)),
                      {.now = wall_clock() + later, .roll = true, .force = true});
  }
  ASSERT_THAT(read_all(fs, {}, "data/__consumer_offsets"), IsEmpty());
  EXPECT_EQ(committed(), -1);
}

TEST_F(Coordinator, ForgetsOffsetsWithTheirTopicOrWithItsOwn) {
  commit(2);
  TopicEditor(directory).remove("t");
  append_each(fs, {"a"});
  EXPECT_EQ(committed(), -1);

  commit(1);
  TopicEditor(directory).remove(offsets_topic);
  OffsetStore(directory, "other").commit({{t0, {{Offset(0)}}}});
  EXPECT_EQ(committed(), -1);
  EXPECT_EQ(committed("other"), 0);
  EXPECT_EQ(join(), KafkaError::none);
  EXPECT_THAT([&] { reset_on_path(0); }, fails_with(ErrorCode::busy));
}

TEST_F(Coordinator, CountsACommitInATransactionFromItsMarkerUnlessALaterOneHasCome) {
  const auto in_open_transaction = [&](int64_t offset) {
    const OffsetCommit value{.offset = Offset(offset), .commit_time = wall_clock()};
    append_on_path(in_transaction(make_batch({{0, OffsetCommitKey{"g", t0}.encode(), value.encode()}}), 7));
  };
  commit(0);
  in_open_transaction(1);
  EXPECT_EQ(committed(), 0);
  append_on_path(make_marker(0, 7, ControlType::commit));
  EXPECT_EQ(committed(), 1);

  in_open_transaction(2);
  append_on_path(make_marker(0, 7, ControlType::abort));
  EXPECT_EQ(committed(), 1);

  in_open_transaction(2);
  reset_on_path(3);
  append_on_path(make_marker(0, 7, ControlType::commit));
  EXPECT_EQ(committed(), 3);
}

TEST_F(Coordinator, ServesTheNeighboursOfAGroupWhoseRecordMakesNoSense) {
  crowd_groups();
  commit(2);
  append_on_path(make_batch({{0, OffsetCommitKey{"bad", t0}.encode(), "x"}}));
  EXPECT_EQ(ask<FetchedOffsets>(&GroupCoordinator::fetch_offsets, "bad").error(),
            KafkaError::unknown_server_error);
  EXPECT_EQ(committed(), 2);
}

TEST_F(Coordinator, HidesExpiredOffsetsAndDropsThemWhenAMemberComesOrASegmentIsFull) {
  crowd_groups();
  TopicEditor(directory).alter_defaults({.set = {{"offsets.retention.minutes", "60"}}});
  for (const char* group : {"g", "unused"})
    OffsetStore(directory, group).commit({{t0, {{.offset = Offset(1), .commit_time = wall_clock() - 2h}}}});
  EXPECT_EQ(committed(), -1);
  join();
  EXPECT_EQ(committed(), -1);
  for (int i = 0; i < 20; ++i) commit(2, member);
  EXPECT_TRUE(comes_true([&] { return replay_offsets(directory, "unused").empty(); }));
  EXPECT_EQ(committed(), 2);
}

TEST_F(Coordinator, KeepsItsMembersAndRebalancesOnAFullDisk) {
  join();
  fs.set_free_bytes(0);
  leave();
  EXPECT_EQ(join(), KafkaError::none);
  EXPECT_EQ(commit(1, member), KafkaError::coordinator_not_available);
  EXPECT_EQ(heartbeat(), KafkaError::none);
}

TEST_F(Coordinator, KeepsWhatAHeartbeatHasGivenOutThroughAPowerCut) {
  ASSERT_EQ(beat("a", 0).assignment.value().size(), 1);
  stop();
  fs.restart(MemoryFileSystem::Loss::unsynced);
  start();
  EXPECT_EQ(commit(2, {"a", {}, 1, true}), KafkaError::none);
  EXPECT_THAT(beat("b", 0).assignment.value(), IsEmpty());
  EXPECT_THAT([&] { reset_on_path(0); }, fails_with(ErrorCode::busy));
}

TEST_F(Coordinator, GivesOutNoPartitionOnAFullDiskAndCatchesUpAfterwards) {
  beat("a", 0);
  ASSERT_EQ(beat("b", 0).epoch, 2);
  ASSERT_EQ(beat("a", 1).epoch, 2);
  fs.set_free_bytes(0);
  EXPECT_EQ(beat("b", 2).error, GroupError::none);
  EXPECT_EQ(beat("a", member_epoch::leaving).error, GroupError::none);
  EXPECT_EQ(kafka_error_of(beat("b", 2).error), KafkaError::coordinator_not_available);
  fs.set_free_bytes(gib);
  const HeartbeatResult result = beat("b", 2);
  EXPECT_EQ(result.epoch, 3);
  EXPECT_EQ(result.assignment.value().size(), 1);
  start();
  EXPECT_EQ(describe().consumer.value().records.parts().members, std::set<std::string>{"b"});
}

TEST_F(Coordinator, ChangesAGroupsProtocolAndBackAroundAClassicMember) {
  join();
  ASSERT_EQ(beat("new", 0).epoch, member.generation + 1);
  start();
  EXPECT_EQ(list().at("g").type_name(), "consumer");
  EXPECT_EQ(commit(1, member), KafkaError::none);
  EXPECT_EQ(remove_offset(), KafkaError::group_subscribed_to_topic);
  beat("new", member_epoch::leaving);
  start();
  EXPECT_EQ(list().at("g").type_name(), "classic");
  EXPECT_EQ(heartbeat(), KafkaError::rebalance_in_progress);
  EXPECT_EQ(commit(2, member), KafkaError::none);
  EXPECT_TRUE(replay_offsets(directory).at("g").consumer.empty());
}

TEST_F(Coordinator, LetsEitherProtocolTakeAnEmptyGroupAndDeletesAllItsRecords) {
  beat("a", 0);
  commit(2, {"a", {}, 1, true});
  beat("a", member_epoch::leaving);
  EXPECT_EQ(beat("a", 1).error, GroupError::unknown_member);
  ASSERT_EQ(join(), KafkaError::none);
  EXPECT_TRUE(replay_offsets(directory).at("g").consumer.empty());
  leave();
  EXPECT_EQ(beat("a", 1).error, GroupError::group_not_found);
  EXPECT_EQ(beat("a", 0).epoch, 1);
  EXPECT_EQ(committed(), 2);
  beat("a", member_epoch::leaving);
  EXPECT_EQ(remove(), KafkaError::none);
  EXPECT_TRUE(replay_offsets(directory).empty());
}

TEST_F(Coordinator, SendsAMemberThatWaitsElsewhereWhenThePartitionGoes) {
  join();
  const auto waiting = begin_join("g");
  EXPECT_EQ(describe().state, GroupState::joining);
  server->partitions.resign(home().id());
  EXPECT_EQ(waiting.error(), KafkaError::not_coordinator);
}

TEST_F(Coordinator, ServesOffsetsThatDoNotFitItsMemory) {
  start({.max_cached_bytes = 1});
  join();
  commit(2, member);
  EXPECT_EQ(committed(), 2);
  const int64_t read_before = fs.log_bytes_read();
  EXPECT_TRUE(comes_true([&] { return committed() == 2 && fs.log_bytes_read() > read_before; }));
  EXPECT_EQ(heartbeat(), KafkaError::none);
}

TEST_F(Coordinator, RefusesCommitsThatItCannotKeep) {
  EXPECT_EQ(commit(1, {"stranger", {}, 3}), KafkaError::illegal_generation);
  EXPECT_EQ(commit(1, {}, std::string(4097, 'x')), KafkaError::offset_metadata_too_large);
  EXPECT_EQ(commit(0, {}, "", {"t", 1}), KafkaError::unknown_topic_or_partition);
  EXPECT_EQ(commit(0, {}, "", {"../x", 0}), KafkaError::unknown_topic_or_partition);
  EXPECT_EQ(committed(), -1);

  EXPECT_EQ(commit(3), KafkaError::none);
  EXPECT_EQ(commit(1, {"stranger", {}, 3}), KafkaError::unknown_member_id);
  fs.set_free_bytes(0);
  EXPECT_EQ(commit(1), KafkaError::coordinator_not_available);
  EXPECT_EQ(committed(), 3);
  fs.set_free_bytes(1 * mib);
  EXPECT_EQ(commit(1), KafkaError::none);
}

TEST_F(Coordinator, StoresCommitsThatAreNegativeOrBeyondTheEnd) {
  for (const int offset : {4, -2, -1}) {
    EXPECT_EQ(commit(offset), KafkaError::none);
    EXPECT_EQ(committed(), offset);
    EXPECT_EQ(describe().state_name(), "Empty");
  }
}

TEST_F(Coordinator, HoldsAGroupExactlyWhileItHasMembers) {
  join();
  commit(2, member);
  EXPECT_EQ(on_path()->describe("g").partitions.at(0).member, member.member_id);
  EXPECT_THAT([&] { reset_on_path(1); }, fails_with(ErrorCode::busy));
  EXPECT_EQ(remove(), KafkaError::non_empty_group);

  leave();
  EXPECT_EQ(on_path()->describe("g").members, 0);
  reset_on_path(1);
  EXPECT_EQ(committed(), 1);
  EXPECT_EQ(describe().state_name(), "Empty");
  EXPECT_EQ(remove(), KafkaError::none);
  EXPECT_EQ(remove(), KafkaError::group_id_not_found);
  EXPECT_THAT(on_path()->names(), IsEmpty());
}

TEST_F(Coordinator, LetsALocalMemberInOnceTheLastSessionHasEnded) {
  join("g", 20ms);
  const OffsetStore store(directory, "g");
  const GroupLock lock = GroupLock::shared(store, ignore_notice);
  EXPECT_EQ(heartbeat(), KafkaError::unknown_member_id);
}

TEST_F(Coordinator, LeavesAGroupToItsLocalMembers) {
  {
    const OffsetStore store(directory, "g");
    Membership local(store, {t0}, [](auto /*others*/) {}, ignore_notice);
    local.rebalance({t0});
    EXPECT_EQ(join(), KafkaError::coordinator_load_in_progress);
    EXPECT_EQ(commit(1), KafkaError::unknown_member_id);
    EXPECT_EQ(remove(), KafkaError::non_empty_group);
    EXPECT_THAT(decode_consumer_assignment(describe().metadata.members.at(0).assignment), ElementsAre(t0));
    EXPECT_EQ(list().at("g").state_name(), "Stable");
  }
  EXPECT_EQ(join(), KafkaError::none);
}

TEST_F(Coordinator, ForgetsItsMembersIfTheGroupWasUsedWhileItWasDown) {
  join();
  stop();
  EXPECT_EQ(on_path()->describe("g").members, 0);
  reset_on_path(1);
  start();
  EXPECT_EQ(commit(3, member), KafkaError::unknown_member_id);
  EXPECT_EQ(committed(), 1);
}

TEST_F(Coordinator, KeepsAGroupThatNeverHadAMemberAfterItsLastOffset) {
  commit(2);
  EXPECT_EQ(remove_offset(), KafkaError::none);
  EXPECT_EQ(committed(), -1);
  EXPECT_EQ(list().at("g").state_name(), "Empty");
  EXPECT_EQ(remove(), KafkaError::none);
  EXPECT_EQ(remove(), KafkaError::group_id_not_found);
}

TEST_F(Coordinator, DeletesOnlyOffsetsThatNoMemberSubscribesTo) {
  EXPECT_EQ(remove_offset(), KafkaError::group_id_not_found);
  join();
  commit(2, member);
  EXPECT_EQ(remove_offset(), KafkaError::group_subscribed_to_topic);
  EXPECT_EQ(committed(), 2);
  leave();
  EXPECT_EQ(remove_offset(), KafkaError::none);
  EXPECT_EQ(committed(), -1);
}

TEST_F(Coordinator, AnswersAHeartbeatWhileTheDiskIsStuck) {
  join();
  std::promise<void> release;
  std::atomic<bool> is_stuck = false;
  std::atomic<int> stuck_calls = 0;
  stop();
  fs.observe([&, released = release.get_future().share()](const MemoryFileSystem::Call& /*call*/) {
    if (!is_stuck) return;
    ++stuck_calls;
    released.wait();
  });
  start();
  heartbeat();
  is_stuck = true;
  auto outcome = std::async(std::launch::async, [&] { return commit(2, member); });
  EXPECT_TRUE(comes_true([&] { return stuck_calls > 0; }));
  EXPECT_EQ(heartbeat(), KafkaError::none);
  release.set_value();
  EXPECT_EQ(outcome.get(), KafkaError::none);
  stop();
  fs.observe({});
}

TEST_F(Coordinator, CommitsWithoutReadingTheLogAndCompactsIt) {
  const std::string text(4000, 'x');
  for (int i = 0; i < 50; ++i) commit(1, {}, text);
  committed();
  const int64_t read_before = fs.log_bytes_read();
  commit(2);
  EXPECT_LT(fs.log_bytes_read() - read_before, 20'000);

  for (int i = 0; i < 130; ++i) commit(3, {}, text);
  EXPECT_TRUE(comes_true([&] {
    PartitionReader reader(home());
    return drain(reader).size() < 70;
  }));
  EXPECT_EQ(committed(), 3);
}

TEST_F(Coordinator, KeepsToItsLimits) {
  start({.max_groups = 2});
  EXPECT_EQ(join(""), KafkaError::invalid_group_id);
  EXPECT_EQ(join("g", 1s), KafkaError::invalid_session_timeout);
  EXPECT_EQ(join("g", 1h), KafkaError::invalid_session_timeout);
  EXPECT_EQ(join("one"), KafkaError::none);
  EXPECT_EQ(join("two"), KafkaError::none);
  EXPECT_EQ(join("three"), KafkaError::coordinator_not_available);
  leave("two");
  EXPECT_EQ(join("three"), KafkaError::none);

  start({.max_member_bytes = 100});
  EXPECT_EQ(join("four"), KafkaError::coordinator_not_available);
}

}  // namespace
}  // namespace klog::test
