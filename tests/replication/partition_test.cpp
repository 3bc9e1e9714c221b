// The partitions of a lone server.

#include "tests/replication/partition_bench.h"

namespace klog::test::partitions {
namespace {

using enum KafkaError;

std::string batch_in_sequence(int32_t sequence) {
  std::string batch = batch_of_values({fmt::format("s{}", sequence)});
  BatchEditor editor(batch);
  editor.set_producer({7, 0, sequence});
  editor.seal();
  return batch;
}

class LonePartition : public Bench {
 protected:
  void serve(int32_t partitions = 1, size_t max_open = 100) {
    start({.self = 1, .max_open_writers = max_open, .watches_files = false});
    create(partitions);
    for (int32_t number = 0; number < partitions; ++number)
      ASSERT_EQ(produce("first", Acks::all, number).error(), none);
  }
};

TEST_F(LonePartition, StoresBatchesInTheirOrderAndSyncsThemBeforeItAnswers) {
  serve();
  std::vector<Later<Appended>> answers;
  Strings values{"first"};
  for (int number = 1; number <= 50; ++number)
    answers.push_back(produce(values.emplace_back(std::to_string(number))));
  for (int number = 1; number <= 50; ++number)
    EXPECT_EQ(answers[number - 1].value().base_offset, Offset(number));
  EXPECT_EQ(durable_values(), values);
}

TEST_F(LonePartition, GoesOnAppendingDuringASyncAndSharesTheNext) {
  serve();
  disk.hold_up("sync", segment_path(0));
  const auto slow = produce("slow");
  ASSERT_TRUE(eventually([&] { return disk.stuck() == 1; }));
  const int syncs_before = disk.count("sync");
  const std::array waiting{produce("a"), produce("b")};
  EXPECT_EQ(produce("quick", Acks::leader).value().base_offset, Offset(4));
  EXPECT_FALSE(slow.has_come() || waiting[0].has_come());
  disk.release();
  EXPECT_EQ(waiting[1].error(), none);
  EXPECT_EQ(disk.count("sync") - syncs_before, 1);
}

TEST_F(LonePartition, SyncsWhatNobodyWaitsForByItself) {
  serve();
  ASSERT_EQ(produce("later", Acks::leader).error(), none);
  EXPECT_TRUE(eventually([&] { return durable_values().size() == 2; }));
}

TEST_F(LonePartition, SyncsOthersWhileOneOfTheirRoundIsStuck) {
  serve(3);
  disk.hold_up("sync", segment_path(0));
  const std::array answers{produce("a", Acks::all, 0), produce("b", Acks::all, 1),
                           produce("c", Acks::all, 2)};
  EXPECT_EQ(answers[1].error(), none);
  EXPECT_EQ(answers[2].error(), none);
  EXPECT_EQ(produce("d", Acks::all, 1).error(), none);
  EXPECT_FALSE(answers[0].has_come());
  disk.release();
  EXPECT_EQ(answers[0].error(), none);
}

TEST_F(LonePartition, AppendsInFewCallsOfTheFileSystem) {
  fs.settle_all_times();
  serve();
  const auto fewest_calls = [&](Acks acks) {
    int fewest = INT_MAX;
    for (int round = 0; round < 5; ++round) {
      const int before = disk.count();
      EXPECT_EQ(produce("x", acks).error(), none);
      fewest = std::min(fewest, disk.count() - before);
    }
    return fewest;
  };
  // The file system in memory counts a sync twice, and leaves out the unlocks, which are three and one.
  EXPECT_LE(fewest_calls(Acks::all), 13);
  EXPECT_LE(fewest_calls(Acks::leader), 6);
}

TEST_F(LonePartition, KnowsItsEndAfterItsOwnAppendWithoutAskingTheFiles) {
  start({.self = 1});
  create();
  ASSERT_EQ(produce("a").error(), none);
  partition()->listen(listener);
  const auto is_from_memory = [&] {
    const int before = disk.count();
    return partition()->extent().tail && disk.count() == before;
  };
  // A directory that has only just been changed gives bounds that an append cannot build on.
  ASSERT_TRUE(eventually([&] { return partition()->verified_extent().tail && is_from_memory(); }));

  // With the watcher held up, only the append itself can tell.
  disk.hold_up("wait", "");
  fs.open("data/other", OpenMode::create);
  ASSERT_TRUE(eventually([&] { return disk.stuck() == 1 && is_from_memory(); }));
  ASSERT_EQ(produce("b").error(), none);
  EXPECT_TRUE(is_from_memory());
  EXPECT_EQ(partition()->extent().high_watermark, Offset(2));
}

TEST_F(LonePartition, ShowsALocalAppendAtOnceAndWakesItsListeners) {
  start({.self = 1});
  create();
  for (int64_t count = 1; count <= 20; ++count) {
    const int wakes = listener->wakes;
    read(count - 1);
    append_each(fs, {"local"});
    EXPECT_EQ(list().value().offset, Offset(count));
    EXPECT_TRUE(eventually([&] { return listener->wakes > wakes; }));
  }
  EXPECT_EQ(produce("served").value().base_offset, Offset(20));
}

TEST_F(LonePartition, GivesNoThreadToLocksAndNoFilesToLockedPartitions) {
  constexpr int32_t locked = 60;
  serve(locked + 1, /*max_open=*/4);
  std::list<LockHolder> holders;
  std::vector<Later<Appended>> answers;
  for (int32_t number = 1; number <= locked; ++number) {
    ASSERT_EQ(produce("unsynced", Acks::leader, number).error(), none);
    holders.emplace_back(directory.partition({"t", number}), PartitionLock::write);
    for (const char* value : {"a", "b"}) answers.push_back(produce(value, Acks::all, number));
  }
  const int waits = disk.count("lock");
  for (int64_t offset = 1; offset < 20; ++offset)
    EXPECT_EQ(produce("free").value().base_offset, Offset(offset));
  EXPECT_TRUE(std::ranges::none_of(answers, &Later<Appended>::has_come));

  holders.clear();
  for (size_t index = 0; index < answers.size(); ++index)
    EXPECT_EQ(answers[index].value().base_offset, Offset(2 + static_cast<int64_t>(index % 2)));
  EXPECT_EQ(disk.count("lock"), waits);
}

TEST_F(LonePartition, DropsABatchWhoseTimeRunsOutBehindALock) {
  serve();
  {
    const LockHolder holder(test_partition(fs), PartitionLock::write);
    EXPECT_EQ(produce("late", Acks::leader, 0, deadline_after(Duration(20))).error(), request_timed_out);
    EXPECT_TRUE(eventually([&] { return last_batch.expired(); }));
  }
  EXPECT_EQ(produce("next").value().base_offset, Offset(1));
}

TEST_F(LonePartition, TimesOutWhileItsDiskIsStuckAndTakesOneThread) {
  serve(2);
  for (const char* call : {"write", "sync"}) {
    disk.hold_up(call, segment_path(0));
    produce("stuck");
    ASSERT_TRUE(eventually([&] { return disk.stuck() == 1; }));
    std::vector<Later<Appended>> answers;
    for (int count = 0; count < 100; ++count)
      answers.push_back(produce("late", Acks::all, 0, deadline_after(Duration(20))));
    for (const auto& answer : answers) EXPECT_EQ(answer.error(), request_timed_out);
    EXPECT_EQ(produce("other", Acks::all, 1).error(), none);
    EXPECT_EQ(disk.stuck(), 1);
    disk.release();
    EXPECT_EQ(produce("after").error(), none);
  }
}

TEST_F(LonePartition, DoesNotWaitForTheSyncOfAnEvictedPartition) {
  serve(2, /*max_open=*/1);
  ASSERT_EQ(produce("unsynced", Acks::leader).error(), none);
  disk.hold_up("sync", segment_path(0));
  EXPECT_EQ(produce("other", Acks::all, 1).error(), none);
  disk.release();
  EXPECT_TRUE(eventually([&] { return durable_values().size() == 2; }));
}

TEST_F(LonePartition, LoadsItsProducersWithoutASyncInTheMiddleOfAnother) {
  serve();
  disk.hold_up("sync", segment_path(0));
  const auto slow = produce("slow");
  ASSERT_TRUE(eventually([&] { return disk.stuck() == 1; }));
  EXPECT_EQ(send(batch_in_sequence(0), Acks::leader).error(), none);
  EXPECT_FALSE(PartitionAccess(test_partition(fs), WriteClaim(fs, "data")).try_lock(PartitionLock::sync));
  disk.release();
  EXPECT_EQ(slow.error(), none);
}

TEST_F(LonePartition, StoresARepeatedBatchOnceAlsoAfterAnEviction) {
  serve(2, /*max_open=*/1);
  EXPECT_EQ(send(batch_in_sequence(0)).value().base_offset, Offset(1));
  ASSERT_EQ(produce("other", Acks::all, 1).error(), none);
  EXPECT_EQ(send(batch_in_sequence(0)).value().base_offset, Offset(1));
  EXPECT_EQ(send(batch_in_sequence(2)).error(), out_of_order_sequence_number);
  EXPECT_EQ(durable_values(), (Strings{"first", "s0"}));
}

TEST_F(LonePartition, RecordsAFailedSyncAndRefusesFromThenOn) {
  serve();
  fs.intercept([](const MemoryFileSystem::Call& call) {
    if (call.name == "sync" && call.path == segment_path(0)) fail(ErrorCode::io, "the disk has failed");
  });
  EXPECT_EQ(produce("lost").error(), kafka_storage_error);
  EXPECT_TRUE(test_partition(fs).state().sync_failed);
  EXPECT_EQ(produce("refused", Acks::leader).error(), corrupt_message);
}

TEST_F(LonePartition, SyncsAllWhenTheServerStops) {
  serve();
  ASSERT_EQ(produce("unsynced", Acks::leader).error(), none);
  threads.stop();
  table->stop();
  EXPECT_EQ(durable_values(), (Strings{"first", "unsynced"}));
}

TEST_F(LonePartition, LetsOnlyAFewThreadsReadAStuckDisk) {
  serve();
  ASSERT_EQ(values_in(read(0).batches.bytes.view()), Strings{"first"});
  disk.hold_up("read", segment_path(0));
  std::atomic<int> put_off = 0;
  for (int count = 0; count < 100; ++count)
    queues.requests.run([&] { put_off += read(0).is_put_off ? 1 : 0; });
  EXPECT_TRUE(eventually([&] { return put_off == 97 && disk.stuck() == 3; }));
  const auto queued = list();
  EXPECT_FALSE(queued.has_come());
  disk.release();
  EXPECT_EQ(queued.value().offset, Offset(1));
  EXPECT_TRUE(eventually([&] { return listener->wakes > 0; }));
  threads.stop();
}

TEST_F(LonePartition, LetsOnlyAFewThreadsSyncAStuckDiskForCommits) {
  serve(2);
  disk.hold_up("read", test_partition(fs).directory() / file_name::state);
  std::atomic<int> synced = 0;
  for (int count = 0; count < 100; ++count)
    partition()->when_synced(Offset(1), no_deadline,
                             [&](const Outcome& outcome) { synced += outcome.error == none ? 1 : 0; });
  ASSERT_TRUE(eventually([&] { return disk.stuck() >= 2; }));
  EXPECT_EQ(produce("other", Acks::all, 1).error(), none);
  EXPECT_EQ(disk.stuck(), 2);
  disk.release();
  EXPECT_TRUE(eventually([&] { return synced == 100; }));
}

TEST_F(LonePartition, TrimsBehindACompactionWithoutHoldingUpWrites) {
  serve();
  Later<Offset> trimmed;
  {
    const LockHolder compaction(test_partition(fs), PartitionLock::maintenance);
    partition()->trim(Offset(-1), no_deadline, trimmed.callback());
    EXPECT_EQ(produce("spared").error(), none);
    EXPECT_FALSE(trimmed.has_come());
  }
  EXPECT_EQ(trimmed.value(), Offset(1));
  EXPECT_EQ(disk.count("lock"), 0);
  EXPECT_THAT([&] { read(0); }, is_refused_with(offset_out_of_range));
}

TEST_F(LonePartition, GivesACopyOnlyWhatIsSyncedButTellsItTheEnd) {
  serve();
  disk.hold_up("sync", segment_path(0));
  ASSERT_EQ(produce("unsynced", Acks::leader).error(), none);
  const auto copy = [&] {
    return partition()->read_for_replica({.known_high_watermark = Offset(-1), .max_bytes = mib}, listener);
  };
  const ReplicaReadResult early = copy();
  EXPECT_EQ(values_in(early.news->batches.view()), Strings{"first"});
  EXPECT_EQ(early.news->end, Offset(2));
  disk.release();
  EXPECT_TRUE(eventually([&] { return listener->wakes > 0; }));
  EXPECT_EQ(values_in(copy().news->batches.view()), (Strings{"first", "unsynced"}));
}

TEST_F(LonePartition, DoesNotTellOfAnEndThatIsDamaged) {
  serve();
  ASSERT_EQ(produce("second").error(), none);
  flip_byte(fs, segment_path(0), fs.content(segment_path(0)).size() - 3);
  EXPECT_EQ(end_of_epoch(0).error(), corrupt_message);
  EXPECT_THAT([&] { read(5); }, fails_with(ErrorCode::damaged));
}

TEST_F(LonePartition, ScansACopyOfTransactionsOnceForAllCommittedReads) {
  constexpr int64_t batches = 300;
  const std::string value(2000, 'v');
  std::string log;
  for (int64_t offset = 0; offset < batches; ++offset)
    log += in_transaction(batch_of_values({value}, offset), 1);
  log += make_marker(batches, 1, ControlType::commit);
  log += in_transaction(batch_of_values({"aborted"}, batches + 1), 1);
  log += make_marker(batches + 2, 1, ControlType::abort);
  log += in_transaction(batch_of_values({"open"}, batches + 3), 2);
  Node(fs, "data", /*in_cluster=*/false).follow(0);
  PartitionWriter copier(PartitionAccess(test_partition(fs), WriteClaim(fs, "data")), TopicSettings());
  copier.follow_under({test_topic_id, LeaderEpoch(0)});
  copier.lock_for_write().copy(log);
  start();
  topic = describe({.leader = 1});

  const auto bytes_for_read = [&](int64_t offset) {
    const int64_t before = fs.log_bytes_read();
    const ReadResult result = read(offset, /*max_bytes=*/1);
    EXPECT_EQ(values_in(result.batches.bytes.view()), Strings{value});
    EXPECT_EQ(result.extent->stable, Offset(batches + 3));
    return fs.log_bytes_read() - before;
  };
  EXPECT_GT(bytes_for_read(0), std::ssize(log));
  for (const int64_t offset : {1, 2, 100}) EXPECT_LT(bytes_for_read(offset), std::ssize(log) / 2);
  EXPECT_EQ(values_in(read(batches).batches.bytes.view()), Strings{});

  copier.lock_for_write().copy(make_marker(batches + 4, 2, ControlType::commit));
  ASSERT_TRUE(eventually([&] { return read(batches).extent->stable == Offset(batches + 5); }));
  // A read may end before an aborted batch, and the consumer goes on from there.
  std::string rest;
  for (Offset next(batches); next < Offset(batches + 5);) {
    const ReadResult result = read(next.value);
    ASSERT_GT(result.batches.end, next);
    rest += result.batches.bytes.view();
    next = result.batches.end;
  }
  EXPECT_EQ(values_in(rest), Strings{"open"});
  EXPECT_EQ(produce("refused").error(), policy_violation);
}

}  // namespace
}  // namespace klog::test::partitions
