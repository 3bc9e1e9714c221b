// Transactions on a path, and appends at an expected offset.

#include "libklog/client/transactions.h"

#include "libklog/client/atomic_sink.h"
#include "libklog/client/producer.h"
#include "libklog/client/transaction_admin.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/group/offset_store.h"
#include "libklog/storage/partition/open_transactions.h"
#include "libklog/storage/partition/slot_state.h"
#include "libklog/storage/replica/role.h"
#include "libklog/storage/transaction/dead_writers.h"
#include "tests/support/checks.h"
#include "tests/support/faults.h"

namespace klog::test::path_transactions {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Call = MemoryFileSystem::Call;
using Loss = MemoryFileSystem::Loss;

const TopicPartition input{"in", 0};

LogDirectory home(FileSystem& fs) { return {fs, "data"}; }

/// The topic t has two partitions, and `in` three records. The segments of all hold only a few batches.
void make_topics(MemoryFileSystem& fs) {
  const TopicChange internal{1, {{"cleanup.policy", "compact"}, {"segment.bytes", "700"}}};
  TopicEditor(home(fs)).create("t", {2, {{"segment.bytes", "300"}}});
  TopicEditor(home(fs)).create(transaction_state_topic, internal);
  TopicEditor(home(fs)).create(offsets_topic, internal);
  const auto sink = make_batch_sink(fs, parse_as_topic("data/in"), {});
  std::string batch = batch_of_values({"0", "1", "2"});
  sink->write(0, batch);
  sink->finish();
}

/// Writes the same values to both partitions of t.
struct Writer {
  explicit Writer(FileSystem& fs, std::string its_id = unique_transactional_id())
      : id(std::move(its_id)),
        transactions(make_transactions(fs, parse_as_directory("data"), {})),
        sink(transactions->make_sink(parse_as_topic("data/t"), {})) {
    transactions->init(id);
  }

  void write(const std::string& value) const {
    for (const int32_t partition : {0, 1}) {
      std::string batch = batch_of_values({value});
      sink->write(partition, batch);
    }
  }
  void open(const std::string& value, std::optional<int64_t> offset = {}) const {
    transactions->begin(id);
    write(value);
    if (offset) transactions->commit_offsets({"g"}, {{input, {{Offset(*offset)}}}});
  }
  void commit(const std::string& value, std::optional<int64_t> offset = {}) const {
    open(value, offset);
    transactions->commit();
  }

  std::string id;
  std::unique_ptr<Transactions> transactions;
  std::unique_ptr<BatchSink> sink;
};

Strings visible(FileSystem& fs, int32_t partition = 0) {
  return values_of(read_all(fs, {}, fmt::format("data/t-{}", partition)));
}

int64_t group_offset(FileSystem& fs) { return read_group_offsets(home(fs), "g")[input].offset.value; }

/// Unlike a sink, it writes no dead writer's markers.
void append_plainly(FileSystem& fs, const std::string& value) {
  PartitionWriter writer = open_writer(fs);
  append(writer, {value});
  writer.sync();
}

size_t count_without_marker(FileSystem& fs) {
  size_t count = 0;
  for (const TopicPartition& id : {TopicPartition{"t", 0}, {"t", 1}, {std::string(offsets_topic), 0}}) {
    OpenTransactions open(home(fs).partition(id));
    open.catch_up();
    count += open.transactions().open().size();
  }
  return count;
}

/// Kills a writer that commits "x" and the offset 1, at the first call for which `is_time` holds in commit().
void kill_in_commit(MemoryFileSystem& fs, const std::function<bool(const Call&)>& is_time) {
  const auto work = [&] {
    const Writer writer(fs);
    writer.open("x", 1);
    fs.intercept([&](const Call& call) {
      if (is_time(call)) throw Killed();
    });
    writer.transactions->commit();
  };
  EXPECT_THROW(work(), Killed);
  fs.restart(Loss::nothing);
}

bool is_any_sync(const Call& call) { return call.name == "sync"; }
bool is_sync_of_decision(const Call& call) {
  return is_any_sync(call) && call.path.native().find(transaction_state_topic) != std::string::npos;
}

std::vector<TransactionDescription> list_open(FileSystem& fs) {
  return make_transaction_admin(fs, parse_as_directory("data"), ignore_notice)->list([](const Notice& cause) {
    ADD_FAILURE() << cause;
  });
}

void abort_the_open_one(FileSystem& fs) {
  make_transaction_admin(fs, parse_as_directory("data"), ignore_notice)->abort(list_open(fs).at(0));
}

class PathTransactions : public testing::Test {
 protected:
  PathTransactions() { make_topics(fs); }

  MemoryFileSystem fs;
};

TEST_F(PathTransactions, ShowRecordsAndOffsetsOnlyAfterTheCommit) {
  const Writer writer(fs);
  writer.open("a", 1);
  append_plainly(fs, "behind");
  EXPECT_THAT(visible(fs), IsEmpty());
  EXPECT_EQ(group_offset(fs), 0);
  writer.transactions->commit();
  writer.open("dropped", 3);
  writer.transactions->abort();
  writer.commit("b");
  EXPECT_THAT(visible(fs, 0), ElementsAre("a", "behind", "b"));
  EXPECT_THAT(visible(fs, 1), ElementsAre("a", "b"));
  EXPECT_EQ(group_offset(fs), 1);
  EXPECT_EQ(count_without_marker(fs), 0);
}

TEST_F(PathTransactions, OfTwoWritersEndApart) {
  const Writer first(fs);
  const Writer second(fs);
  first.open("a");
  second.open("b");
  EXPECT_FALSE(finish_dead_transactions(home(fs), ignore_notice).is_postponed);
  second.transactions->abort();
  first.transactions->commit();
  EXPECT_THAT(visible(fs), ElementsAre("a"));
}

TEST_F(PathTransactions, CommitThoughTheirSinkHasGone) {
  Writer writer(fs);
  writer.open("a");
  writer.sink.reset();
  writer.transactions->commit();
  EXPECT_THAT(visible(fs, 1), ElementsAre("a"));
}

TEST_F(PathTransactions, CannotCommitAfterAFailedWrite) {
  const Writer writer(fs);
  writer.open("a");
  fs.set_free_bytes(0);
  EXPECT_THAT([&] { writer.write("b"); }, fails_with(ErrorCode::no_space));
  fs.set_free_bytes(gib);
  EXPECT_THAT([&] { writer.transactions->commit(); }, fails_with(ErrorCode::io, "can only abort"));
  writer.transactions->abort();
  writer.commit("c");
  EXPECT_THAT(visible(fs), ElementsAre("c"));
}

TEST_F(PathTransactions, CannotCommitOnceReadersHaveLostSightOfTheirLock) {
  const Writer writer(fs);
  writer.open("a");
  fs.remove("data/klog.transactions");
  EXPECT_THAT([&] { writer.transactions->commit(); }, fails_with(ErrorCode::not_found, "klog.transactions"));
}

TEST_F(PathTransactions, CannotCommitOnceADeletedLockHasGivenTheirSlotAway) {
  const Writer robbed(fs);
  robbed.open("a");
  fs.remove("data/klog.transactions.lock");
  const Writer next(fs);
  next.open("b");
  EXPECT_THAT([&] { robbed.transactions->commit(); },
              fails_with(ErrorCode::not_found, "klog.transactions.lock"));
  robbed.transactions->abort();
  EXPECT_EQ(read_slot_state(home(fs), 0)->state.status, TransactionStatus::ongoing);
  next.transactions->commit();
  EXPECT_THAT(visible(fs), ElementsAre("b"));
}

TEST_F(PathTransactions, RefuseFilesOfANewerVersion) {
  fs.put("data/klog.transactions", "version=2\n");
  EXPECT_THAT([&] { Writer(fs).commit("a"); }, fails_with(ErrorCode::unsupported, "a newer klog"));
}

TEST_F(PathTransactions, FenceTheLastOwnerOfAnId) {
  const Writer old(fs, "w");
  old.commit("a");
  const Writer successor(fs, "w");
  EXPECT_THROW(old.commit("zombie"), TransactionFenced);
  old.transactions->abort();
  successor.commit("b");
  old.transactions->init("w");
  old.commit("c");
  EXPECT_THROW(successor.commit("zombie"), TransactionFenced);
  EXPECT_THAT(visible(fs), ElementsAre("a", "b", "c"));
}

TEST_F(PathTransactions, ForgetAnIdThatHasBeenIdleForAWeek) {
  const Path fences = "data/__transaction_state-0/klog.ids";
  const auto age_all = [&](int days) {
    for (const DirectoryEntry& entry : fs.list(fences))
      fs.open(fences / entry.name, OpenMode::write)->set_modified(wall_clock() - std::chrono::days(days));
  };
  fs.settle_all_times();
  const Writer idle(fs, "idle");
  const Writer busy(fs, "busy");
  busy.open("a");
  age_all(6);
  const Writer third(fs, "third");
  EXPECT_THAT(fs.list(fences), testing::SizeIs(3));
  age_all(8);
  const Writer last(fs, "last");
  EXPECT_THAT(fs.list(fences), testing::SizeIs(2));
  busy.transactions->commit();
  EXPECT_THAT([&] { idle.commit("late"); }, fails_with(ErrorCode::condition_failed, "has expired"));
  idle.transactions->init("idle");
  idle.commit("b");
  EXPECT_THAT(visible(fs), ElementsAre("a", "b"));
}

TEST_F(PathTransactions, KeepTheirStateSmall) {
  const Writer writer(fs);
  for (int round = 0; round < 40; ++round) writer.commit("a");
  EXPECT_LT(read_all(fs, {}, "data/__transaction_state-0").size(), 12);
}

TEST_F(PathTransactions, OfAWriterKilledBeforeItsDecisionHoldNoReaderBack) {
  kill_in_commit(fs, is_any_sync);
  append_plainly(fs, "behind");
  fs.intercept([](const Call& call) { EXPECT_FALSE(call.changes) << call.name << call.path; });
  EXPECT_THAT(visible(fs), ElementsAre("behind"));
  EXPECT_EQ(group_offset(fs), 0);
  EXPECT_EQ(count_without_marker(fs), 3);
}

TEST_F(PathTransactions, ThatAReaderHasSeenCommittedOutlastAPowerCut) {
  kill_in_commit(fs, is_sync_of_decision);
  EXPECT_THAT(visible(fs), ElementsAre("x"));
  fs.restart(Loss::unsynced);
  EXPECT_THAT(visible(fs, 1), ElementsAre("x"));
  EXPECT_EQ(group_offset(fs), 1);
  EXPECT_EQ(count_without_marker(fs), 3);
}

TEST_F(PathTransactions, GetTheirMarkersFromTheNextWriterOfAnyTopic) {
  kill_in_commit(fs, is_sync_of_decision);
  make_batch_sink(fs, parse_as_topic("data/in"), {});
  EXPECT_EQ(count_without_marker(fs), 0);
  EXPECT_EQ(read_slot_state(home(fs), 0)->state.status, TransactionStatus::complete_commit);
  EXPECT_THAT(visible(fs), ElementsAre("x"));
}

TEST_F(PathTransactions, YieldToALaterCommitOfTheGroup) {
  OffsetStore store(home(fs), "g");
  const Writer writer(fs);
  writer.open("x", 3);
  store.commit({{input, {{Offset(2)}}}});
  writer.transactions->commit();
  EXPECT_EQ(group_offset(fs), 2);
}

TEST_F(PathTransactions, GoOnBesideADeadOneWhosePartitionIsLocked) {
  kill_in_commit(fs, is_sync_of_decision);
  PartitionWriter stuck = open_writer(fs);
  std::optional guard = stuck.lock_for_write();
  const auto transactions = make_transactions(fs, parse_as_directory("data"), {});
  const auto sink = transactions->make_sink(parse_as_topic("data/other"), {});
  transactions->begin(unique_transactional_id());
  std::string batch = batch_of_values({"a"});
  sink->write(0, batch);
  transactions->commit();
  EXPECT_THAT(values_of(read_all(fs, {}, "data/other")), ElementsAre("a"));
  EXPECT_EQ(count_without_marker(fs), 1);
  guard.reset();
  EXPECT_FALSE(finish_dead_transactions(home(fs), ignore_notice).failure);
  EXPECT_EQ(count_without_marker(fs), 0);
}

TEST_F(PathTransactions, AreNotJudgedInACopyOrInAnotherDirectory) {
  kill_in_commit(fs, is_any_sync);
  append_plainly(fs, "behind");
  assign_role(test_partition(fs), WriteClaim(fs, "data"),
              {home(fs).topic("t").id, Role::follower, LeaderEpoch(1)}, ignore_notice);
  EXPECT_THAT(visible(fs), IsEmpty());

  fs.make_directory("elsewhere", /*inherit=*/true);
  fs.rename("data/t-1", "elsewhere/t-1");
  VisibleReader reader(LogDirectory(fs, "elsewhere").partition({"t", 1}), Isolation::committed, {});
  EXPECT_TRUE(reader.find_end().is_held_back);
}

TEST_F(PathTransactions, CanBeAbortedUnderALiveWriter) {
  const Writer writer(fs);
  writer.open("a", 1);
  append_plainly(fs, "behind");
  ASSERT_THAT(list_open(fs), testing::SizeIs(1));
  EXPECT_EQ(list_open(fs)[0].state, TransactionDescription::State::ongoing);
  abort_the_open_one(fs);
  EXPECT_THAT(visible(fs), ElementsAre("behind"));
  writer.write("late");
  EXPECT_THROW(writer.transactions->commit(), TransactionFenced);
  writer.transactions->abort();
  writer.commit("b");
  EXPECT_THAT(visible(fs), ElementsAre("behind", "b"));
  EXPECT_THAT(list_open(fs), IsEmpty());
}

TEST_F(PathTransactions, KeepTheirMarkersOnceTheNextHasReplacedTheirDecision) {
  {
    const Writer writer(fs);
    writer.commit("a");
    // This one syncs no partition of t.
    writer.transactions->begin(writer.id);
    writer.transactions->commit_offsets({"g"}, {{input, {{Offset(1)}}}});
    writer.transactions->commit();
  }
  fs.restart(Loss::unsynced);
  ASSERT_EQ(count_without_marker(fs), 0) << "a marker is lost";
  EXPECT_THAT(visible(fs), ElementsAre("a"));
}

TEST_F(PathTransactions, CannotBeAbortedAfterTheirDecision) {
  const Writer writer(fs);
  writer.open("a");
  const auto admin = make_transaction_admin(fs, parse_as_directory("data"), ignore_notice);
  const TransactionDescription seen = list_open(fs).at(0);
  writer.transactions->commit();
  EXPECT_THAT([&] { admin->abort(seen); }, fails_with(ErrorCode::condition_failed));
  EXPECT_THAT(visible(fs), ElementsAre("a"));
}

TEST_F(PathTransactions, ThatNobodyKnowsHangUntilTheyAreAborted) {
  std::string batch = in_transaction(batch_of_values({"a"}), 7);
  open_writer(fs).append(batch);
  append_plainly(fs, "behind");
  EXPECT_EQ(list_open(fs).at(0).state, TransactionDescription::State::hanging);
  abort_the_open_one(fs);
  EXPECT_THAT(visible(fs), ElementsAre("behind"));
}

TEST_F(PathTransactions, ThatHaveLostTheirMarkerAreDamageUntilTheyAreAborted) {
  const Writer holder_of_the_slot(fs);
  holder_of_the_slot.commit("a");
  std::string batch = in_transaction(batch_of_values({"orphan"}), local_producer_id(0, 1 << 20));
  open_writer(fs).append(batch);
  append_plainly(fs, "behind");
  EXPECT_THAT([&] { visible(fs); }, fails_with(ErrorCode::damaged, "has lost its marker"));
  abort_the_open_one(fs);
  EXPECT_THAT(visible(fs), ElementsAre("a", "behind"));
}

/// Copies each record of `in` to both partitions of t, from where the group stands.
void copy_exactly_once(MemoryFileSystem& fs, int64_t& acknowledged) {
  const Writer writer(fs, "w");
  for (int64_t next = group_offset(fs); next < 3; acknowledged = ++next) {
    if (next == 1) {
      writer.open("aborted", 3);
      writer.transactions->abort();
    }
    writer.commit(fmt::to_string(next), next + 1);
  }
}

void expect_output_to_match_offset(MemoryFileSystem& fs) {
  Strings wanted;
  for (int64_t count = group_offset(fs); std::ssize(wanted) < count;)
    wanted.push_back(fmt::to_string(wanted.size()));
  for (const int32_t partition : {0, 1}) {
    EXPECT_EQ(visible(fs, partition), wanted) << "the output of partition " << partition << " differs";
    EXPECT_FALSE(VisibleReader(home(fs).partition({"t", partition}), Isolation::committed, {})
                     .find_end()
                     .is_held_back);
  }
}

TEST(TransactionFaults, StoreEachRecordExactlyOnceAndHoldNoReaderBack) {
  int64_t acknowledged = 0;
  try_every_fault({.prepare =
                       [&](MemoryFileSystem& fs) {
                         acknowledged = 0;
                         make_topics(fs);
                       },
                   .work = [&](MemoryFileSystem& fs) { copy_exactly_once(fs, acknowledged); },
                   .check =
                       [&](MemoryFileSystem& fs) {
                         const int64_t judged = group_offset(fs);
                         EXPECT_GE(judged, acknowledged) << "an acknowledged commit is lost";
                         expect_output_to_match_offset(fs);
                         EXPECT_FALSE(finish_dead_transactions(home(fs), ignore_notice).failure);
                         EXPECT_EQ(count_without_marker(fs), 0);
                         EXPECT_EQ(group_offset(fs), judged);
                         copy_exactly_once(fs, acknowledged);
                         EXPECT_EQ(group_offset(fs), 3);
                         expect_output_to_match_offset(fs);
                       },
                   .second_crash_stride = 200});
}

TEST(TransactionFaults, LeaveAllOrNothingOfADirectorysFirstAtomicAppend) {
  const auto count = [](FileSystem& fs) { return read_all(fs, {}, "data/t").size(); };
  const auto work = [&](MemoryFileSystem& fs) {
    if (count(fs) > 0) return;
    Producer producer(make_atomic_sink(fs, parse_as_topic("data/t"), {}, {}), {.batch_bytes = 1});
    for (const char* value : {"a", "b", "c", "d"})
      producer.send(Record{.timestamp = wall_clock(), .value = value});
    producer.finish();
  };
  try_every_fault(
      {.prepare = [](MemoryFileSystem& fs) { TopicEditor(home(fs)).create("t", {.partitions = 2}); },
       .work = work,
       .check =
           [&](MemoryFileSystem& fs) {
             EXPECT_THAT(count(fs), testing::AnyOf(0, 4));
             work(fs);
             EXPECT_EQ(count(fs), 4);
           },
       .check_promise = [&](MemoryFileSystem& fs) { EXPECT_EQ(count(fs), 4); }});
}

/// Appends three batches at the end of a log that has `before`.
void try_faults_in_conditional_append(const Strings& before) {
  Strings all = before;
  all.insert(all.end(), {"a", "b", "c"});
  bool is_acknowledged = false;
  const auto prepare = [&](MemoryFileSystem& fs) {
    is_acknowledged = false;
    append_each(fs, before);
  };
  const auto work = [&](MemoryFileSystem& fs) {
    const auto sink =
        make_batch_sink(fs, parse_as_topic("data/t"), {.expected_offset = Offset(std::ssize(before))});
    sink->on_acknowledged([&](int32_t /*partition*/, OffsetRange /*offsets*/) { is_acknowledged = true; });
    for (const char* value : {"a", "b", "c"}) {
      std::string batch = batch_of_values({value});
      sink->write(0, batch);
    }
    try {
      unless_error(ErrorCode::condition_failed, [&] { sink->finish(); });
    } catch (const Error&) {
      sink->settle();  // As klog-append does.
      throw;
    }
    append_plainly(fs, "z");
  };
  const auto without_z = [](FileSystem& fs) {
    Strings values = visible(fs);
    std::erase(values, "z");
    return values;
  };
  try_every_fault({.prepare = prepare,
                   .work = work,
                   .check =
                       [&](MemoryFileSystem& fs) {
                         EXPECT_THAT(without_z(fs), testing::AnyOf(before, all)) << "a part is stored";
                         EXPECT_TRUE(!is_acknowledged || without_z(fs) == all);
                         EXPECT_THAT(sentences_of(check(fs)),
                                     testing::Each(testing::Not(testing::HasSubstr("missing"))));
                         append_plainly(fs, "z");
                         EXPECT_FALSE(fs.exists("data/t-0/klog.append.tmp"));
                         EXPECT_EQ(offsets_in(fs).back() + 1, std::ssize(visible(fs)));
                       },
                   .check_promise =
                       [&](MemoryFileSystem& fs) {
                         EXPECT_EQ(without_z(fs), all);
                         EXPECT_EQ(visible(fs).back(), "z");
                       }});
}

TEST(ExpectedOffsetFaults, StoreAllBatchesOrNone) {
  try_faults_in_conditional_append({});
  try_faults_in_conditional_append({"old"});
}

TEST(HeldReceipts, ComeInTheOrderOfSendingAndOnlyAtTheEnd) {
  struct Listener final : ReceiptListener {
    void stored_at(int32_t partition, OffsetRange offsets) override {
      is_in_order = is_in_order && partition == count % 2 &&
                    offsets == OffsetRange{Offset(count / 2), Offset(count / 2 + 1)};
      ++count;
    }
    void caught_up() override {}
    int64_t count = 0;
    bool is_in_order = true;
  } listener;
  constexpr int64_t each = 50'000;  // More than stays in memory.
  Receipts receipts(listener, /*holds_back=*/true);
  for (int64_t sent = 0; sent < 2 * each; ++sent) receipts.sent(static_cast<int32_t>(sent % 2), 1);
  for (const int32_t partition : {1, 0}) receipts.acknowledged(partition, {Offset(0), Offset(each)});
  EXPECT_EQ(receipts.waiting_runs(), 1);
  EXPECT_EQ(listener.count, 0);
  receipts.release();
  EXPECT_EQ(listener.count, 2 * each);
  EXPECT_TRUE(listener.is_in_order);
}

}  // namespace
}  // namespace klog::test::path_transactions
