// A lone server's transactions, on a file system that can lose its power.

#include "libklog/coordinator/groups/group_coordinator.h"
#include "libklog/coordinator/transactions/transaction_services.h"
#include "libklog/format/local_producer.h"
#include "libklog/metadata/directory/directory_store.h"
#include "libklog/storage/transaction/state_topic.h"
#include "tests/coordinator/server_parts.h"

namespace klog::test {
namespace {

class TransactionServer : public testing::Test {
 protected:
  using enum KafkaError;
  using Loss = MemoryFileSystem::Loss;
  static constexpr int32_t long_timeout_ms = 600'000;

  TransactionServer() {
    TopicEditor(directory).create("t", {.partitions = 2});
    fs.observe([this](const MemoryFileSystem::Call& call) { observe(call); });
    start();
  }
  ~TransactionServer() override { stop(); }

  void observe(const MemoryFileSystem::Call& call) {
    if (call.changes && changes_left-- <= 0) fail(ErrorCode::io, "the power has failed");
    if (call.name == "synced" && call.path.native().ends_with(suffix::log)) ++log_syncs;
    while (call.name == "synced" && holds_syncs) std::this_thread::sleep_for(Duration(1));
    const std::scoped_lock guard(mutex);
    if (call.name == "write" && !broken.empty() && call.path.native().find(broken) != std::string::npos)
      fail(ErrorCode::no_space, "the disk is full");
  }
  void break_writes_to(std::string directory_name) {
    const std::scoped_lock guard(mutex);
    broken = std::move(directory_name);
  }

  void start() {
    server.emplace(directory, /*is_in_cluster=*/false);
    metadata.emplace(directory, 1, server->queues.background);
    store.emplace(directory, *metadata, Properties(), ignore_notice);
    groups.emplace(directory, server->queues, *metadata, server->partitions, ignore_notice, GroupLimits());
    services.emplace(directory, server->queues, *metadata, *store, server->partitions, nullptr, ignore_notice,
                     limits);
    services->start();
  }
  /// As in a crash, nothing is synced.
  void stop() {
    services->stop();
    server->threads.stop();
    server->queues.drop_waiting();
    services.reset();
    groups.reset();
    store.reset();
    metadata.reset();
    server.reset();
  }
  void restart(Loss loss = Loss::nothing) {
    stop();
    fs.restart(loss);
    changes_left = INT64_MAX;
    fs.observe([this](const MemoryFileSystem::Call& call) { observe(call); });
    start();
  }

  KafkaError take_producer(const Awaited<ProducerEpoch>& answer) {
    if (answer.error() != none || answer.result() == caller.producer) return answer.error();
    caller.producer = answer.result();
    sequences = {};
    return none;
  }
  KafkaError init(int32_t timeout_ms = long_timeout_ms) {
    const Awaited<ProducerEpoch> answer;
    services->coordinator.init({caller.id, {}, caller.protocol, caller.connected_at}, timeout_ms,
                               answer.reply());
    return take_producer(answer);
  }
  KafkaError add(const TopicPartition& id) {
    const Awaited<> answer;
    services->coordinator.add(caller, {id}, answer.reply());
    return answer.error();
  }
  KafkaError end(bool commits) {
    const Awaited<ProducerEpoch> answer;
    services->coordinator.end(caller, commits, answer.reply());
    return take_producer(answer);
  }
  KafkaError commit() { return end(/*commits=*/true); }

  /// As a leader does before the caller's first write to a partition.
  Awaited<> confirm(const TopicPartition& id, Deadline deadline = no_deadline) {
    Awaited<> answer;
    services->membership.confirm({caller.id, caller.producer.id, caller.producer.epoch, id, true}, deadline,
                                 answer.reply());
    return answer;
  }

  /// Appends a record to the transaction, whatever the coordinator knows.
  KafkaError write(int32_t number, const std::string& value) {
    const auto batch = std::make_shared<std::string>(batch_of_values({value}));
    const ProducerFields fields{caller.producer.id, caller.producer.epoch, sequences.at(number)++};
    make_transactional(*batch, fields);
    const auto partition = server->partitions.leader(metadata->get("t"), number);
    const Awaited<> answer;
    partition->append(
        {.batch = *batch,
         .batch_owner = batch,
         .done = [reply = answer.reply()](const Outcome& outcome, const Appended&) { reply(outcome.error); },
         .guard = partition->guard_transaction(fields)});
    return answer.error();
  }
  bool produce(int32_t number, const std::string& value) {
    return add({"t", number}) == none && write(number, value) == none;
  }

  KafkaError commit_offset(int64_t offset, const Caller& member = {}) {
    const CommittingProducer producer{&services->membership,
                                      {caller.id,
                                       caller.producer.id,
                                       caller.producer.epoch,
                                       {},
                                       caller.protocol == TransactionProtocol::v2},
                                      caller.connected_at.value_or(steady_now())};
    const Awaited<PartitionErrors> answer;
    groups->commit_in_transaction("g", member, producer, {{{"t", 0}, {{Offset(offset)}}}}, answer.reply());
    return answer.error();
  }
  TopicPartition home_of_offsets() {
    const Awaited<TopicPartition> home;
    groups->locate("g", home.reply());
    return home.result();
  }
  FetchedOffsets fetch_offsets() {
    const Awaited<FetchedOffsets> answer;
    groups->fetch_offsets("g", answer.reply());
    return answer.result();
  }
  int64_t committed_offset() {
    const GroupOffsets offsets = fetch_offsets().offsets;
    return offsets.empty() ? -1 : offsets.begin()->second.offset.value;
  }

  std::optional<TransactionState> state_of(const std::string& id) {
    const Awaited<std::optional<TransactionState>> answer;
    services->coordinator.describe(id, answer.reply());
    EXPECT_EQ(answer.error(), none);
    return answer.result();
  }
  TransactionStatus status() { return state_of(caller.id).value().status; }
  Strings visible(int32_t number) { return values_of(read_all(fs, {}, fmt::format("data/t-{}", number))); }
  bool is_stable(int32_t number) {
    const Awaited<size_t> open;
    server->partitions.leader(metadata->get("t"), number)
        ->list_open_transactions(
            [reply = open.reply()](const Outcome& outcome, const ProducerSnapshot& producers) {
              reply(outcome.error, producers.size());
            });
    return open.error() == none && open.result() == 0;
  }

  /// As a writer on a path, or Kafka.
  void store_on_path(const std::string& id, const TransactionState& state) {
    const Topic topic = find_or_create_transaction_topic(directory, ignore_notice);
    std::string batch = make_batch({{0, encode_transaction_key(id), state.encode()}});
    PartitionWriter(PartitionAccess(prepare_home_of_transaction(directory, topic, id, ignore_notice),
                                    WriteClaim(fs, "data")),
                    TopicSettings())
        .lock_for_write()
        .append(batch);
  }

  /// Asks for the abort of the caller's transaction in t-0, as a coordinator of another broker would.
  KafkaError send_abort(int64_t attempt, bool is_repeated, LeaderEpoch leader_epoch = LeaderEpoch(0)) {
    const Awaited<> answer;
    services->marker_writer.write({.producer_id = caller.producer.id,
                                   .epoch = caller.producer.epoch,
                                   .attempt = attempt,
                                   .is_repeated = is_repeated,
                                   .timeout_ms = long_timeout_ms,
                                   .topics = {{"t", {{0, leader_epoch}}}}},
                                  [reply = answer.reply()](const WriteMarkersResponse& response) {
                                    reply(response.topics.at(0).partitions.at(0).error);
                                  });
    return answer.error();
  }

  std::atomic<int64_t> changes_left = INT64_MAX;
  std::atomic<int> log_syncs = 0;
  std::atomic<bool> holds_syncs = false;
  std::mutex mutex;
  std::string broken;

  MemoryFileSystem fs;
  LogDirectory directory{fs, "data"};
  TransactionLimits limits;
  std::optional<ServerParts> server;
  std::optional<DirectoryCache> metadata;
  std::optional<DirectoryStore> store;
  std::optional<GroupCoordinator> groups;
  std::optional<TransactionServices> services;
  TransactionCaller caller{"job", {}, TransactionProtocol::v2};
  std::array<int32_t, 2> sequences = {};
};

TEST_F(TransactionServer, ShowsRecordsAndOffsetsOnlyOnceTheyAreCommitted) {
  ASSERT_EQ(init(), none);
  for (const bool commits : {false, true}) {
    ASSERT_TRUE(produce(0, commits ? "kept" : "dropped"));
    ASSERT_EQ(commit_offset(commits ? 1 : 2), none);
    EXPECT_THAT(visible(0), testing::IsEmpty());
    EXPECT_EQ(committed_offset(), -1);
    EXPECT_EQ(fetch_offsets().unstable, (Partitions{{"t", 0}}));
    ASSERT_EQ(end(commits), none);
    ASSERT_TRUE(comes_true([&] { return !state_of("job")->is_prepared(); }));
    EXPECT_THAT(fetch_offsets().unstable, testing::IsEmpty());
  }
  EXPECT_EQ(visible(0), Strings{"kept"});
  EXPECT_EQ(committed_offset(), 1);
}

TEST_F(TransactionServer, ASmallTransactionTakesFourSyncs) {
  init();
  ASSERT_TRUE(produce(0, "first") && commit() == none);
  ASSERT_TRUE(comes_true([&] { return status() == TransactionStatus::complete_commit; }));
  const Deadline began = steady_now();
  const int before = log_syncs;
  constexpr int count = 20;
  for (int i = 0; i < count; ++i) ASSERT_TRUE(produce(0, "next") && commit() == none);
  // The record that completes a transaction shares the next one's first sync, or the one of each second.
  EXPECT_LE(log_syncs - before, 4 * count + 2 + (steady_now() - began) / background_sync_interval);
}

TEST_F(TransactionServer, PartitionsThatJoinAtOnceShareARecord) {
  constexpr int32_t count = 100;
  TopicEditor(directory).create("wide", {.partitions = count});
  init();
  holds_syncs = true;
  std::vector<Awaited<>> answers;
  answers.reserve(count);
  for (int32_t number = 0; number < count; ++number) answers.push_back(confirm({"wide", number}));
  holds_syncs = false;
  for (const Awaited<>& answer : answers) EXPECT_EQ(answer.error(), none);
  EXPECT_EQ(std::ssize(state_of("job").value().partitions), count);
  // The producer, the first partition, and all others.
  const auto home =
      server->partitions.leader(metadata->get(std::string(transaction_state_topic)),
                                transaction_partition_of("job", transaction_state_partition_count));
  EXPECT_EQ(home->verified_extent().end, Offset(3));
}

TEST_F(TransactionServer, AWriteWaitsForAStuckCoordinatorOnlyUntilItsDeadline) {
  init();
  holds_syncs = true;
  const Awaited<> first = confirm({"t", 0}, deadline_after(Duration(1)));
  const Awaited<> second = confirm({"t", 1});
  EXPECT_EQ(first.error(), coordinator_not_available);
  holds_syncs = false;
  EXPECT_EQ(second.error(), none);
}

TEST_F(TransactionServer, APowerCutAtAnyStepLeavesAllOfATransactionOrNothing) {
  init();
  ASSERT_TRUE(produce(0, "first") && produce(1, "first") && commit_offset(0) == none && commit() == none);
  ASSERT_TRUE(comes_true([&] { return init() == none; }));
  int64_t last_committed = 0;
  for (int64_t step = 1;; ++step) {
    const std::string value = std::to_string(step);
    changes_left = step;
    bool is_acknowledged = produce(0, value) && produce(1, value) && commit_offset(step) == none;
    // The answer to a commit whose markers fail takes seconds.
    const Awaited<ProducerEpoch> answer;
    if (is_acknowledged) {
      services->coordinator.end(caller, /*commits=*/true, answer.reply());
      ASSERT_TRUE(comes_true([&] { return answer.has_come() || changes_left < 0; }));
      is_acknowledged = answer.has_come() && answer.error() == none;
    }
    const bool was_cut_short = changes_left < 0;
    restart(step % 2 == 0 ? Loss::unsynced : Loss::some);

    // A decision gets its markers unasked. A new producer aborts what has none.
    ASSERT_TRUE(comes_true([&] { return !state_of("job")->is_prepared(); }));
    const bool is_there = std::ranges::count(visible(0), value) > 0;
    ASSERT_TRUE(comes_true([&] { return init() == none; }));
    EXPECT_TRUE(is_there || !is_acknowledged) << step;
    if (is_there) last_committed = step;
    for (const int32_t number : {0, 1}) {
      EXPECT_EQ(std::ranges::count(visible(number), value), is_there ? 1 : 0) << step;
      EXPECT_TRUE(is_stable(number)) << step;
    }
    ASSERT_EQ(committed_offset(), last_committed);
    if (!was_cut_short) break;
  }
  EXPECT_GT(last_committed, 10);
}

TEST_F(TransactionServer, AbortsAfterTheTimeoutThoughNobodyAsksAfterARestart) {
  init();
  ASSERT_TRUE(produce(0, "late"));
  TransactionState overdue = state_of("job").value();
  overdue.start_time -= Duration(long_timeout_ms);
  store_on_path("job", overdue);
  restart();
  EXPECT_TRUE(comes_true([&] { return is_stable(0); }));
  EXPECT_EQ(commit(), producer_fenced);
  EXPECT_EQ(write(0, "later"), invalid_producer_epoch);
  EXPECT_THAT(visible(0), testing::IsEmpty());
}

TEST_F(TransactionServer, RefusesBadIdsAndTimeouts) {
  EXPECT_EQ(commit(), invalid_producer_id_mapping);
  EXPECT_EQ(init(0), invalid_transaction_timeout);
  EXPECT_EQ(init(900'001), invalid_transaction_timeout);
  for (const std::string& id : {std::string(), std::string(32'768, 'x'), transactional_id_of_slot(0)}) {
    caller.id = id;
    EXPECT_EQ(init(), invalid_request);
  }
  EXPECT_FALSE(directory.find_topic(transaction_state_topic));
  caller.id = std::string(32'767, 'x');
  EXPECT_EQ(init(900'000), none);
}

TEST_F(TransactionServer, ForgetsAnIdleIdButNotOneWithAnOpenTransaction) {
  init();
  ASSERT_TRUE(produce(0, "open"));
  const TransactionCaller busy = std::exchange(caller, {"idle"});
  init();
  limits.id_expiration = Duration(1);
  restart();
  EXPECT_TRUE(comes_true([&] { return !state_of("idle"); }));
  EXPECT_EQ(add({"t", 1}), invalid_producer_id_mapping);
  caller = busy;
  EXPECT_EQ(commit(), none);
}

TEST_F(TransactionServer, RefusesNewIdsWhileTheKnownOnesFillItsMemory) {
  limits.max_state_bytes = 1;
  restart();
  EXPECT_EQ(init(), none);
  EXPECT_EQ(init(), none);
  caller.id = "other";
  EXPECT_EQ(init(), coordinator_not_available);
}

TEST_F(TransactionServer, LeavesTheTransactionsOfLocalWritersAndOfKafkaAlone) {
  // All three share a partition, so the one timeout shows that the coordinator has seen the others.
  TopicEditor(directory).create(transaction_state_topic, {.partitions = 1});
  TransactionState overdue{.producer_id = local_producer_id(0, 1),
                           .epoch = 0,
                           .timeout_ms = 1,
                           .status = TransactionStatus::ongoing};
  store_on_path(transactional_id_of_slot(0), overdue);
  overdue.producer_id = 5;
  store_on_path("kafka", overdue);
  init(1);
  add({"t", 0});
  ASSERT_TRUE(comes_true([&] { return status() == TransactionStatus::complete_abort; }));
  EXPECT_EQ(state_of(transactional_id_of_slot(0))->status, TransactionStatus::ongoing);
  EXPECT_EQ(state_of("kafka"), overdue);
  caller.id = "kafka";
  EXPECT_TRUE(comes_true([&] { return init() == none; }));
  EXPECT_EQ(caller.producer.id, 5);
}

TEST_F(TransactionServer, AcknowledgesACommitWhoseMarkerMustWaitAndBeginsNoOtherMeanwhile) {
  init();
  ASSERT_TRUE(produce(0, "a") && produce(1, "b"));
  break_writes_to("t-1/");
  EXPECT_EQ(commit(), none);
  EXPECT_TRUE(comes_true([&] { return state_of("job")->partitions == Partitions{{"t", 1}}; }));
  for (const bool waits : {true, false}) {
    caller.waits_for_markers = waits;
    EXPECT_EQ(add({"t", 0}), concurrent_transactions);
  }
  break_writes_to("");
  EXPECT_TRUE(comes_true([&] { return add({"t", 0}) == none; }));
  EXPECT_EQ(visible(1), Strings{"b"});
}

TEST_F(TransactionServer, NeedsNoMarkerInAnUnwritablePartitionThatHasNothingOfTheTransaction) {
  init();
  ASSERT_TRUE(produce(1, "earlier") && commit() == none);
  ASSERT_TRUE(comes_true([&] { return status() == TransactionStatus::complete_commit; }));
  break_writes_to("t-1/");
  EXPECT_FALSE(produce(1, "refused"));
  EXPECT_EQ(end(/*commits=*/false), none);
  ASSERT_TRUE(comes_true([&] { return status() == TransactionStatus::complete_abort; }));
  EXPECT_TRUE(produce(0, "next") && commit() == none);
  EXPECT_EQ(visible(1), Strings{"earlier"});
}

TEST_F(TransactionServer, NeedsNoMarkerInADeletedTopic) {
  TopicEditor(directory).create("gone", {});
  init();
  ASSERT_TRUE(add({"gone", 0}) == none && produce(0, "a"));
  TopicEditor(directory).remove("gone");
  EXPECT_EQ(commit(), none);
  EXPECT_TRUE(comes_true([&] { return status() == TransactionStatus::complete_commit; }));
}

TEST_F(TransactionServer, ARequestFromAnOlderConnectionMissesTheNextTransaction) {
  const Deadline older = steady_now();
  caller = {"job", {}, TransactionProtocol::v1, older};
  init();
  ASSERT_TRUE(produce(0, "first"));
  EXPECT_EQ(commit_offset(1), transaction_abortable);
  const auto commit_in_group = [&](int64_t offset) {
    return add(home_of_offsets()) == none && commit_offset(offset) == none;
  };
  caller.connected_at = older + Duration(1);
  ASSERT_TRUE(commit_in_group(1) && commit() == none);
  ASSERT_TRUE(comes_true([&] { return produce(0, "second"); }) && commit_in_group(2));

  caller.connected_at = older;
  for (const bool has_restarted : {false, true}) {
    if (has_restarted) restart();
    EXPECT_EQ(commit(), delayed_request);
    EXPECT_EQ(add({"t", 1}), delayed_request);
    EXPECT_EQ(commit_offset(1), delayed_request);
    EXPECT_EQ(init(), delayed_request);
  }
  EXPECT_EQ(visible(0), Strings{"first"});
  caller.connected_at = steady_now();
  EXPECT_EQ(commit(), none);
  EXPECT_TRUE(comes_true([&] { return committed_offset() == 2; }));
}

TEST_F(TransactionServer, AnInitFromAnOlderConnectionFencesNobodyBetweenTransactions) {
  const Deadline older = steady_now();
  const Deadline newer = older + Duration(1);
  caller.connected_at = newer;
  ASSERT_EQ(init(), none);
  for (const char* value : {"first", "second"}) {
    caller.connected_at = older;
    EXPECT_EQ(init(), delayed_request);
    caller.connected_at = newer;
    ASSERT_TRUE(produce(0, value) && commit() == none);
    ASSERT_TRUE(comes_true([&] { return status() == TransactionStatus::complete_commit; }));
  }
}

TEST_F(TransactionServer, OffsetsThatTheirProducerHasGivenUpMissTheNextTransaction) {
  caller = {"job", {}, TransactionProtocol::v1, steady_now()};
  init();
  ASSERT_EQ(add(home_of_offsets()), none);
  ASSERT_EQ(committed_offset(), -1);  // Loads the group's coordinator before the abort.
  ASSERT_EQ(end(/*commits=*/false), none);
  ASSERT_TRUE(comes_true([&] { return add(home_of_offsets()) == none; }));
  EXPECT_EQ(commit_offset(1), delayed_request);
  EXPECT_THAT(fetch_offsets().unstable, testing::IsEmpty());
  caller.connected_at = steady_now();
  ASSERT_TRUE(commit_offset(2) == none && commit() == none);
  EXPECT_TRUE(comes_true([&] { return committed_offset() == 2; }));
}

TEST_F(TransactionServer, AnAttemptAtAMarkerThatComesLateDoesNotEndTheNextTransaction) {
  caller = {"job", {new_producer_id(), 0}};
  ASSERT_EQ(write(0, "first"), none);
  ASSERT_EQ(send_abort(2, /*is_repeated=*/true), none);
  EXPECT_TRUE(is_stable(0));
  ASSERT_EQ(write(0, "second"), none);
  EXPECT_NE(send_abort(1, /*is_repeated=*/false), none);
  EXPECT_NE(send_abort(3, /*is_repeated=*/false, LeaderEpoch(1)), none);
  EXPECT_FALSE(is_stable(0));
  EXPECT_EQ(send_abort(3, /*is_repeated=*/false), none);
  EXPECT_TRUE(is_stable(0));
}

TEST_F(TransactionServer, AbortsAnOrphanAndNoTransactionThatACoordinatorKnowsOrKafkaHasBegun) {
  limits.orphan_check_interval = Duration(10);
  restart();
  init();
  ASSERT_TRUE(produce(0, "known"));
  const TransactionCaller known = std::exchange(caller, {"", {5, 0}});
  sequences = {};
  ASSERT_EQ(write(0, "kafka's"), none);
  caller = known;
  ASSERT_EQ(write(1, "orphan"), none);
  EXPECT_TRUE(comes_true([&] { return is_stable(1); }));
  EXPECT_EQ(commit(), none);
  EXPECT_TRUE(comes_true([&] { return visible(0) == Strings{"known"}; }));
  EXPECT_FALSE(is_stable(0));
  EXPECT_THAT(visible(1), testing::IsEmpty());
}

TEST_F(TransactionServer, TakesOffsetsOnlyFromAPresentMemberOrFromNone) {
  const Awaited<JoinResult> joined;
  groups->join("g",
               {.session_timeout = std::chrono::minutes(10),
                .rebalance_timeout = std::chrono::minutes(10),
                .protocol_type = "consumer",
                .protocols = {{"range"}},
                .can_fetch_id = false},
               joined.reply());
  const Caller member{joined.result().member_id, {}, joined.result().generation};
  init();
  EXPECT_EQ(commit_offset(1, {member.member_id, {}, member.generation + 1}), illegal_generation);
  EXPECT_EQ(commit_offset(1, {"stranger", {}, member.generation}), unknown_member_id);
  EXPECT_EQ(commit_offset(1, member), none);
  EXPECT_EQ(commit_offset(2), none);
}

TEST_F(TransactionServer, ADeletedGroupDoesNotComeBackWhenATransactionCommits) {
  init();
  ASSERT_TRUE(commit_offset(1) == none && commit() == none &&
              comes_true([&] { return committed_offset() == 1; }));
  const CommittingProducer producer{
      &services->membership, {"job", caller.producer.id, caller.producer.epoch, {}, true}, steady_now()};
  const Awaited<PartitionErrors> pending;
  groups->commit_in_transaction("g", {}, producer, {{{"t", 1}, {{Offset(0)}}}}, pending.reply());
  ASSERT_EQ(pending.error(), none);
  const Awaited<> removal;
  groups->remove("g", removal.reply());
  ASSERT_EQ(removal.error(), none);
  ASSERT_TRUE(commit() == none && comes_true([&] { return status() == TransactionStatus::complete_commit; }));
  EXPECT_EQ(committed_offset(), -1);
}

}  // namespace
}  // namespace klog::test
