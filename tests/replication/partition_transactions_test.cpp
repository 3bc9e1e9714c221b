// Transactions on a partition that a server leads.

#include "libklog/broker/handlers/confirmed_append.h"
#include "libklog/format/local_producer.h"
#include "tests/replication/partition_bench.h"

namespace klog::test::partitions::transactions {
namespace {

using enum KafkaError;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

constexpr int16_t old_protocol = 9;
constexpr int16_t new_protocol = 12;

/// A coordinator that answers when the test says so, or at once while `is_prompt` is set.
struct Coordinator final : TransactionMembership {
  void confirm(TransactionWrite write, Deadline /*deadline*/, Reply<> done) override {
    asked.push_back(std::move(write));
    is_prompt ? done(none) : void(waiting = std::move(done));
  }
  void answer(KafkaError error) { std::exchange(waiting, nullptr)(error); }

  bool is_prompt = true;
  std::vector<TransactionWrite> asked;
  Reply<> waiting;
};

class TransactionalPartition : public Bench {
 protected:
  void serve() {
    start();
    create();
  }

  /// The partition gets a new object that knows only the files.
  void restart() { table->resign({"t", 0}); }

  Later<Appended> write(const std::string& value, ProducerFields producer, int16_t version = old_protocol,
                        Acks acks = Acks::all) {
    const auto bytes = std::make_shared<std::string>(batch_of_values({value}));
    make_transactional(*bytes, producer);
    Later<Appended> answer;
    append_when_confirmed(
        coordinator, log,
        {partition(), {*bytes, bytes, acks, no_deadline, answer.callback()}, "id", version});
    return answer;
  }

  /// The value tells whether the marker was written.
  Later<bool> end(MarkerRequest request) {
    Later<bool> answer;
    request.done = answer.callback();
    partition()->append_marker(std::move(request));
    return answer;
  }
  Later<bool> commit(int64_t producer, int16_t epoch, bool has_bumped_epoch = false) {
    return end({{producer, epoch, ControlType::commit}, has_bumped_epoch});
  }
  Later<bool> abort(int64_t producer, int16_t epoch, bool has_bumped_epoch = false) {
    return end({{producer, epoch, ControlType::abort}, has_bumped_epoch});
  }

  /// All that a read_committed consumer gets from `offset` on.
  Strings committed(int64_t offset = 0) {
    Strings values;
    for (ReadResult result = read(offset); result.batches.size > 0; result = read(result.batches.end.value))
      std::ranges::copy(values_in(result.batches.bytes.view()), std::back_inserter(values));
    return values;
  }

  int64_t stable() {
    Later<ListedOffset> answer;
    partition()->list_offset({.only_committed = true}, answer.callback());
    return answer.value().offset.value;
  }

  Coordinator coordinator;
  Notify log = ignore_notice;
};

TEST_F(TransactionalPartition, ShowsOnlyCommittedRecordsBelowTheOldestOpenTransaction) {
  serve();
  ASSERT_EQ(produce("plain").error(), none);
  ASSERT_EQ(write("kept", {7, 0, 0}).error(), none);
  ASSERT_EQ(write("dropped", {8, 0, 0}).error(), none);
  ASSERT_EQ(produce("behind").error(), none);
  EXPECT_EQ(stable(), 1);
  EXPECT_THAT(committed(), ElementsAre("plain"));
  ASSERT_TRUE(commit(7, 0).value());
  EXPECT_THAT(committed(), ElementsAre("plain", "kept"));
  ASSERT_TRUE(abort(8, 0).value());
  ASSERT_EQ(write("next", {8, 0, 1}).error(), none);
  ASSERT_TRUE(commit(8, 0).value());
  for (int life = 0; life < 2; ++life, restart()) {
    EXPECT_THAT(committed(), ElementsAre("plain", "kept", "behind", "next"));
    EXPECT_EQ(stable(), 8);
  }
  EXPECT_THAT(durable_values(), ElementsAre("plain", "kept", "behind", "next"));
}

TEST_F(TransactionalPartition, HidesAbortsThatItNoLongerRemembers) {
  serve();
  ASSERT_EQ(write("kept", {7, 0, 0}).error(), none);
  ASSERT_TRUE(commit(7, 0).value());
  ASSERT_EQ(stable(), 2);
  std::vector<Later<bool>> aborts;
  for (int64_t producer = 100; producer < 1200; ++producer) {
    write("dropped", {producer, 0, 0}, old_protocol, Acks::leader);
    aborts.push_back(abort(producer, 0));
  }
  ASSERT_TRUE(aborts.back().value());
  EXPECT_THAT(committed(), ElementsAre("kept"));
  EXPECT_THAT(committed(2000), IsEmpty());
}

TEST_F(TransactionalPartition, FindsItsStableOffsetWithoutReadingWhatItHasWritten) {
  serve();
  const std::string large(mib, 'v');
  ASSERT_EQ(write("first", {7, 0, 0}).error(), none);
  ASSERT_EQ(write("second", {7, 0, 1}).error(), none);
  ASSERT_TRUE(eventually([&] { return partition()->verified_extent().tail.has_value(); }));
  const int64_t read_before = fs.log_bytes_read();
  ASSERT_EQ(write(large, {7, 0, 2}).error(), none);
  EXPECT_EQ(stable(), 0);
  ASSERT_TRUE(commit(7, 0).value());
  EXPECT_EQ(stable(), 4);
  EXPECT_LT(fs.log_bytes_read() - read_before, mib / 2);

  // A run of committed batches is sent from its file, as one without transactions is.
  const ReadRequest request{
      .offset = Offset(0), .max_bytes = 2 * mib, .only_committed = true, .takes_file = true};
  EXPECT_NE(partition()->read(request, listener).batches.file, nullptr);
}

TEST_F(TransactionalPartition, FindsTheLargestTimestampInAMarker) {
  serve();
  ASSERT_EQ(write("old", {7, 0, 0}).error(), none);
  ASSERT_TRUE(commit(7, 0).value());
  EXPECT_EQ(list(OffsetQuery::Kind::largest_timestamp).value().offset, Offset(1));
}

TEST_F(TransactionalPartition, SeesTheTransactionsOfAToolBesideIt) {
  serve();
  ASSERT_EQ(write("server's", {7, 0, 0}).error(), none);
  const int64_t local = local_producer_id(0, 0);
  std::string batch = in_transaction(batch_of_values({"tool's"}), local);
  open_writer(fs).append(batch);
  ASSERT_TRUE(commit(7, 0).value());
  EXPECT_EQ(stable(), 1);
  EXPECT_THAT([&] { abort(local, 0); }, is_refused_with(invalid_request));
  open_writer(fs).lock_for_write().append_marker({local, 0, ControlType::commit});
  EXPECT_THAT(committed(), ElementsAre("server's", "tool's"));
}

TEST_F(TransactionalPartition, AsksTheCoordinatorOnceForEachTransaction) {
  serve();
  ASSERT_EQ(write("a", {7, 0, 0}).error(), none);
  ASSERT_EQ(write("b", {7, 0, 1}).error(), none);
  ASSERT_TRUE(commit(7, 1, /*has_bumped_epoch=*/true).value());
  ASSERT_EQ(write("c", {7, 1, 0}, new_protocol).error(), none);
  EXPECT_THAT(coordinator.asked, ElementsAre(Field(&TransactionWrite::adds_partition, false),
                                             Field(&TransactionWrite::adds_partition, true)));
}

TEST_F(TransactionalPartition, TellsAProducerWhyTheCoordinatorHasRefusedInCodesThatItKnows) {
  serve();
  coordinator.is_prompt = false;
  const auto told = [&](KafkaError refusal, int16_t version) {
    const Later<Appended> answer = write("refused", {7, 0, 0}, version);
    coordinator.answer(refusal);
    return answer.error();
  };
  EXPECT_EQ(told(producer_fenced, 12), invalid_producer_epoch);
  EXPECT_EQ(told(invalid_producer_id_mapping, 9), invalid_producer_id_mapping);
  EXPECT_EQ(told(transaction_abortable, 10), invalid_txn_state);
  EXPECT_EQ(told(transaction_abortable, 11), transaction_abortable);
  EXPECT_EQ(told(concurrent_transactions, 11), not_enough_replicas);
  EXPECT_EQ(told(concurrent_transactions, 12), concurrent_transactions);
  EXPECT_EQ(told(coordinator_not_available, 12), not_enough_replicas);
  // The second batch, which is on its way already, must not overtake the first one's retry.
  coordinator.is_prompt = true;
  EXPECT_EQ(write("second", {7, 0, 1}).error(), out_of_order_sequence_number);
  EXPECT_EQ(list().value().offset, Offset(0));
}

TEST_F(TransactionalPartition, RefusesAConfirmedBatchThatItsMarkerHasOvertaken) {
  serve();
  coordinator.is_prompt = false;
  const Later<Appended> late = write("late", {7, 0, 0});
  ASSERT_TRUE(abort(7, 0).value());
  coordinator.answer(none);
  EXPECT_EQ(late.error(), invalid_txn_state);
  EXPECT_EQ(stable(), 1);
}

TEST_F(TransactionalPartition, LetsNoLateBatchJoinTheNextTransactionOfTheSameEpoch) {
  serve();
  coordinator.is_prompt = false;
  const Later<Appended> late = write("late", {7, 0, 1});
  ASSERT_TRUE(abort(7, 0).value());
  coordinator.is_prompt = true;
  ASSERT_EQ(write("next", {7, 0, 0}).error(), none);
  coordinator.answer(none);
  EXPECT_EQ(late.error(), invalid_txn_state);
  ASSERT_TRUE(commit(7, 0).value());
  EXPECT_THAT(committed(), ElementsAre("next"));
}

TEST_F(TransactionalPartition, ConfirmsAgainInTheNewProtocolIfAMarkerOfTheSameEpochHasComeMeanwhile) {
  serve();
  coordinator.is_prompt = false;
  const Later<Appended> batch = write("a", {7, 0, 0}, new_protocol);
  ASSERT_TRUE(abort(7, 0).value());
  coordinator.answer(none);
  ASSERT_EQ(coordinator.asked.size(), 2);
  coordinator.answer(none);
  EXPECT_EQ(batch.error(), none);
}

TEST_F(TransactionalPartition, FencesTheEpochsThatAMarkerHasEndedAlsoAfterARestart) {
  serve();
  ASSERT_EQ(write("first", {7, 3, 0}, new_protocol).error(), none);
  ASSERT_TRUE(commit(7, 4, /*has_bumped_epoch=*/true).value());
  for (int life = 0; life < 2; ++life, restart()) {
    EXPECT_EQ(write("late", {7, 3, 1}, new_protocol).error(), invalid_producer_epoch);
    EXPECT_EQ(abort(7, 3).error(), invalid_producer_epoch);
    EXPECT_EQ(write("gap", {7, 4, 1}, new_protocol).error(), out_of_order_sequence_number);
  }
  EXPECT_EQ(write("next", {7, 4, 0}, new_protocol).error(), none);
}

TEST_F(TransactionalPartition, WantsAnUnknownProducerToBeginAtZeroOnlyInTheNewProtocol) {
  serve();
  EXPECT_EQ(write("new", {7, 0, 5}, new_protocol).error(), out_of_order_sequence_number);
  EXPECT_EQ(write("old", {8, 0, 5}).error(), none);
  ASSERT_TRUE(abort(9, 1).value());
  EXPECT_EQ(write("after a marker", {9, 1, 5}).error(), out_of_order_sequence_number);
}

TEST_F(TransactionalPartition, StoresARetryOnceAndGoesOnWithATransactionAfterARestart) {
  serve();
  ASSERT_EQ(write("a", {7, 0, 0}).error(), none);
  restart();
  EXPECT_EQ(write("a", {7, 0, 0}).value().base_offset, Offset(0));
  EXPECT_EQ(write("b", {7, 0, 1}).value().base_offset, Offset(1));
  EXPECT_EQ(stable(), 0);
  ASSERT_TRUE(commit(7, 0).value());
  EXPECT_THAT(committed(), ElementsAre("a", "b"));
}

TEST_F(TransactionalPartition, LetsNoLateMarkerEndTheNextTransaction) {
  serve();
  ASSERT_EQ(write("first", {7, 0, 0}, new_protocol).error(), none);
  // The next transaction's batch need not wait for the marker, which then comes twice.
  coordinator.is_prompt = false;
  const Later<Appended> next = write("next", {7, 1, 0}, new_protocol);
  ASSERT_TRUE(commit(7, 1, /*has_bumped_epoch=*/true).value());
  coordinator.answer(none);
  ASSERT_EQ(next.error(), none);
  const Later<bool> late = commit(7, 1, /*has_bumped_epoch=*/true);
  EXPECT_EQ(late.error(), none);
  EXPECT_FALSE(late.value());
  ASSERT_TRUE(abort(7, 2, /*has_bumped_epoch=*/true).value());
  EXPECT_THAT(committed(), ElementsAre("first"));
}

TEST_F(TransactionalPartition, WritesAConditionalMarkerOnlyWhileItsConditionHolds) {
  serve();
  ASSERT_EQ(write("a", {7, 0, 0}).error(), none);
  ASSERT_EQ(write("b", {7, 0, 1}).error(), none);
  EXPECT_FALSE(end({.marker = {7, 0}, .only_if_open_at = Offset(1)}).value());
  EXPECT_FALSE(end({.marker = {8, 0}, .only_if_open_at = Offset(0)}).value());
  EXPECT_FALSE(end({.marker = {7, 0}, .only_if_last_offset = Offset(0)}).value());
  EXPECT_FALSE(end({.marker = {7, 0}, .is_wanted = [] { return false; }}).value());
  EXPECT_EQ(stable(), 0);
  EXPECT_TRUE(
      end({.marker = {7, 0}, .only_if_open_at = Offset(0), .only_if_last_offset = Offset(1)}).value());
  EXPECT_EQ(stable(), 3);
}

TEST_F(TransactionalPartition, AddsNothingForeignToAnOpenTransaction) {
  serve();
  ASSERT_EQ(write("hanging", {7, 0, 0}).error(), none);
  EXPECT_EQ(write("next epoch's", {7, 1, 0}, new_protocol).error(), invalid_txn_state);
  std::string idempotent = batch_of_values({"idempotent"});
  BatchEditor(idempotent).set_producer({7, 0, 1});
  BatchEditor(idempotent).seal();
  EXPECT_EQ(send(idempotent).error(), invalid_txn_state);
  EXPECT_EQ(send(in_transaction(batch_of_values({"without a guard"}), 8)).error(), invalid_txn_state);
}

TEST_F(TransactionalPartition, AsksAgainOnceAToolHasEndedTheTransaction) {
  serve();
  ASSERT_EQ(write("a", {7, 0, 0}).error(), none);
  open_writer(fs).lock_for_write().append_marker({7, 0});
  EXPECT_EQ(write("b", {7, 0, 1}).error(), invalid_txn_state);
  EXPECT_EQ(write("c", {7, 0, 1}).error(), none);
  EXPECT_EQ(coordinator.asked.size(), 2);
}

TEST_F(TransactionalPartition, TakesACoordinatorsBatchesWithoutSequenceNumbers) {
  serve();
  ASSERT_EQ(write("a", {7, 0, -1}).value().base_offset, Offset(0));
  ASSERT_EQ(write("b", {7, 0, -1}).value().base_offset, Offset(1));
  ASSERT_TRUE(abort(7, 1).value());
  EXPECT_EQ(write("c", {7, 0, -1}).error(), invalid_producer_epoch);
}

TEST_F(TransactionalPartition, DescribesItsProducersAndListsOpenTransactions) {
  serve();
  std::string idempotent = batch_of_values({"a", "b"});
  BatchEditor(idempotent).set_producer({6, 2, 10});
  BatchEditor(idempotent).seal();
  ASSERT_EQ(send(idempotent).error(), none);
  const auto open_transactions = [&] {
    Later<ProducerSnapshot> answer;
    partition()->list_open_transactions(answer.callback());
    return answer.value().size();
  };
  EXPECT_EQ(open_transactions(), 0);
  EXPECT_FALSE(partition()->may_have_open_transactions());
  ASSERT_TRUE(end({{7, 1, ControlType::abort, 5}}).value());
  ASSERT_EQ(write("open", {7, 1, 0}).error(), none);
  EXPECT_TRUE(partition()->may_have_open_transactions());
  EXPECT_EQ(open_transactions(), 1);
  EXPECT_TRUE(partition()->may_have_open_transactions());

  Later<ProducerSnapshot> described;
  partition()->describe_producers(no_deadline, described.callback());
  ASSERT_EQ(described.value().size(), 2);
  EXPECT_EQ(described.value()[0].last_sequence, 11);
  EXPECT_EQ(described.value()[1],
            (ProducerSnapshotEntry{7, 1, 0, Offset(3), 0, from_epoch_ms(1000), 5, Offset(3)}));
}

/// Broker 1 leads in epoch 2, with broker 2 in sync. As a follower it has copied an open transaction of
/// producer 7 at offset 1, after a marker of the coordinator of epoch 5.
class TransactionalLeader : public TransactionalPartition {
 protected:
  TransactionalLeader() {
    const Node old_leader(fs, "old", /*in_cluster=*/false);
    PartitionWriter writer = old_leader.lead(1);
    writer.lock_for_write().append_marker({7, 0, ControlType::abort, 5});
    std::string batch = in_transaction(batch_of_values({"copied"}), 7);
    writer.append(batch);
    const Node node(fs, "data");
    catch_up(*node.follow(1), old_leader);
    node.assign(Role::leader, 2);
    fs.put(directory.entry(file_name::node), "");
    start({.self = 1, .is_in_cluster = true, .watches_files = false});
    topic = describe({.replicas = {1, 2}, .leader = 1, .epoch = LeaderEpoch(2), .in_sync = {1, 2}});
    table->become_leader(
        topic, 0,
        {std::chrono::hours(1), [](const TopicPartition&) {}, [](const TopicPartition&, ErrorCode) {}});
  }

  void replicate_below(int64_t offset) {
    ASSERT_TRUE(eventually([&] { return partition()->uncommitted().end >= Offset(offset); }));
    partition()->read_for_replica({.follower = 2,
                                   .leader_epoch = LeaderEpoch(2),
                                   .position = {Offset(offset), LeaderEpoch(offset > 2 ? 2 : 1)},
                                   .synced = Offset(offset)},
                                  listener);
    ASSERT_TRUE(eventually([&] { return partition()->uncommitted().start == Offset(offset); }));
  }
};

TEST_F(TransactionalLeader, GoesOnWithTheLastLeadersTransactionAndShowsItOnceItsMarkerIsReplicated) {
  replicate_below(2);
  EXPECT_EQ(write("copied", {7, 0, 0}).value().base_offset, Offset(1));
  ASSERT_EQ(write("new", {7, 0, 1}, old_protocol, Acks::leader).error(), none);
  const Later<bool> marker = end({{7, 0, ControlType::commit, 6}});
  ASSERT_TRUE(eventually([&] { return partition()->uncommitted().end == Offset(4); }));
  replicate_below(3);
  EXPECT_EQ(stable(), 1);
  EXPECT_FALSE(marker.has_come());
  replicate_below(4);
  EXPECT_TRUE(marker.value());
  EXPECT_THAT(committed(), ElementsAre("copied", "new"));
}

TEST_F(TransactionalLeader, FencesACoordinatorThatHasBeenReplaced) {
  EXPECT_EQ(end({{7, 0, ControlType::commit, 4}}).error(), transaction_coordinator_fenced);
}

TEST_F(TransactionalLeader, TakesAnOperatorsMarkerAndStillFencesAnEarlierCoordinator) {
  const Later<bool> marker = end({.marker = {7, 0}, .is_from_operator = true});
  replicate_below(3);
  EXPECT_TRUE(marker.value());
  EXPECT_EQ(end({{7, 0, ControlType::commit, 4}}).error(), transaction_coordinator_fenced);
}

}  // namespace
}  // namespace klog::test::partitions::transactions
