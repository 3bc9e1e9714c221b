// The .txnindex and .snapshot files that writers keep, and what readers and maintenance make of transactions.

#include <gmock/gmock.h>

#include "libklog/format/local_producer.h"
#include "libklog/storage/partition/log_extent.h"
#include "libklog/storage/partition/open_transactions.h"
#include "libklog/storage/partition/visible_reader.h"
#include "libklog/storage/replica/damage_aside.h"
#include "libklog/storage/retention/trim.h"
#include "libklog/storage/segment/transaction_index_file.h"
#include "libklog/storage/topic/topic_editor.h"
#include "tests/storage/compacting.h"
#include "tests/support/checks.h"
#include "tests/support/faults.h"
#include "tests/support/replicas.h"

namespace klog::test::transaction_files {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Aborts = std::vector<AbortedTransaction>;

const Properties small_segments{{"segment.bytes", "240"}};

/// One batch for each word. "7" is a record of producer 7's transaction, "7+" commits that, "7-" aborts it,
/// and "." is a record outside any. Each record's key is "k", and its value is its offset.
void play(PartitionWriter& writer, const Strings& words) {
  for (const std::string& word : words) {
    PartitionWriter::WriteGuard guard = writer.lock_for_write();
    std::string batch = make_batch({{.key = "k", .value = std::to_string(guard.next_offset().value)}});
    if (word.ends_with('+') || word.ends_with('-')) {
      const ControlType type = word.ends_with('+') ? ControlType::commit : ControlType::abort;
      batch = encode_marker({std::stoll(word), 0, type}, from_epoch_ms(1000));
    } else if (word != ".") {
      make_transactional(batch, {std::stoll(word), 0, 0});
    }
    guard.append(batch);
  }
}

void play(FileSystem& fs, const Strings& words, const Properties& settings = {}) {
  PartitionWriter writer = open_writer(fs, settings);
  play(writer, words);
  writer.sync();
}

Aborts indexed_aborts(FileSystem& fs) {
  Aborts all;
  for (const Segment& segment : test_partition(fs).segments())
    std::ranges::copy(read_transaction_index(fs, segment), std::back_inserter(all));
  return all;
}

AbortedTransaction abort_of(int64_t producer, int64_t first, int64_t marker, int64_t stable) {
  return {producer, Offset(first), Offset(marker), Offset(stable)};
}

/// By the snapshots' offsets, where each open transaction begins.
using OpenByProducer = std::map<int64_t, int64_t>;
std::map<int64_t, OpenByProducer> snapshots_in(MemoryFileSystem& fs) {
  std::map<int64_t, OpenByProducer> all;
  for (const std::string& name : fs.names("data/t-0")) {
    if (!name.ends_with(suffix::producer_snapshot)) continue;
    OpenByProducer& open = all[std::stoll(name)];
    for (const ProducerSnapshotEntry& producer : decode_producer_snapshot(fs.content("data/t-0/" + name))) {
      if (producer.open_transaction) open[producer.producer_id] = producer.open_transaction->value;
    }
  }
  return all;
}

/// Works out from the whole log what the files must say.
void expect_files_to_match_the_log(MemoryFileSystem& fs) {
  std::map<int64_t, OpenByProducer> open_before{{0, {}}};
  std::map<Offset, Aborts> aborts;
  OpenByProducer open;
  PartitionReader reader(test_partition(fs));
  while (const auto fetched = reader.next()) {
    const Batch& batch = fetched->batch;
    const int64_t offset = batch.base_offset().value;
    if (batch.is_control()) {
      const auto ended = open.extract(batch.producer().id);
      int64_t stable = offset + 1;
      for (const auto& [producer, first] : open) stable = std::min(stable, first);
      if (ended && decode_marker(batch)->type == ControlType::abort)
        aborts[reader.batch_segment().base].push_back(abort_of(ended.key(), ended.mapped(), offset, stable));
    } else if (batch.is_transactional()) {
      open.try_emplace(batch.producer().id, offset);
    }
    open_before[batch.next_offset().value] = open;
  }
  for (const Segment& segment : test_partition(fs).segments()) {
    // Kafka rebuilds all indexes of a segment that lacks this one.
    if (!fs.exists(segment.file(suffix::offset_index))) continue;
    EXPECT_EQ(read_transaction_index(fs, segment), aborts[segment.base]) << segment.log;
  }
  for (const auto& [offset, found] : snapshots_in(fs)) {
    ASSERT_TRUE(open_before.contains(offset)) << "a snapshot lies beyond the log, at " << offset;
    EXPECT_EQ(found, open_before[offset]) << "at " << offset;
  }
}

TEST(TransactionMarker, HasKafkasBytes) {
  const TransactionMarker marker{7, 3, ControlType::commit, 0x01020304};
  const std::string batch = encode_marker(marker, from_epoch_ms(1000));
  EXPECT_THAT(decode(batch),
              ElementsAre(Entry{0, std::string("\0\0\0\1", 4), std::string("\0\0\1\2\3\4", 6)}));
  EXPECT_EQ(Batch(batch).attributes(), 0x30);
  EXPECT_EQ(Batch(batch).producer(), (ProducerFields{7, 3, -1}));
  EXPECT_EQ(decode_marker(Batch(batch)), marker);
}

TEST(PartitionTransactions, ForgetIdleProducersButNoOpenTransaction) {
  PartitionTransactions transactions;
  transactions.add(Batch(in_transaction(batch_of_values({"open"}), 0)));
  for (int64_t producer = 1; producer <= 11'000; ++producer)
    transactions.add(Batch(encode_marker({producer, 0}, from_epoch_ms(2000 + producer))));
  EXPECT_THAT(transactions.open(), ElementsAre(OpenTransaction{0, 0, Offset(0)}));
  EXPECT_EQ(transactions.find(1), nullptr);
  EXPECT_EQ(transactions.snapshot(from_epoch_ms(20'000)).size(), 10'001);
  EXPECT_EQ(transactions.snapshot(from_epoch_ms(20'000) + std::chrono::days(1)).size(), 1);
}

TEST(PartitionTransactions, ForgetAWriterOnAPathWithItsMarker) {
  PartitionTransactions transactions;
  const int64_t writer = local_producer_id(0, 0);
  transactions.add(Batch(in_transaction(batch_of_values({"a"}), writer)));
  EXPECT_NE(transactions.find(writer), nullptr);
  EXPECT_TRUE(transactions.add(Batch(encode_marker({writer, 0}, from_epoch_ms(2000)))).has_value());
  EXPECT_EQ(transactions.find(writer), nullptr);
}

TEST(TransactionFiles, ListEachAbortInItsMarkersSegment) {
  MemoryFileSystem fs;
  play(fs, {"7", "8", "7", "7-", "9-", "8+", "7", "7-"}, small_segments);
  EXPECT_FALSE(fs.exists(segment_path(0, suffix::transaction_index)));
  EXPECT_THAT(indexed_aborts(fs), ElementsAre(abort_of(7, 0, 3, 1), abort_of(7, 6, 7, 8)));
  EXPECT_EQ(snapshots_in(fs), (std::map<int64_t, OpenByProducer>{{0, {}}, {3, {{7, 0}, {8, 1}}}, {6, {}}}));
  EXPECT_THAT(check(fs), IsEmpty());
}

TEST(TransactionFiles, AreNotWrittenWithoutTransactions) {
  MemoryFileSystem fs;
  play(fs, Strings(7, "."), small_segments);
  EXPECT_THAT(snapshots_in(fs), IsEmpty());
  EXPECT_FALSE(may_hold_transactions(test_partition(fs)));
}

TEST(TransactionFiles, AreKeptByWritersThatTakeTurnsAndKnowNothingOfEachOther) {
  MemoryFileSystem fs;
  std::array writers{open_writer(fs, {{"segment.bytes", "500"}}), open_writer(fs)};
  const Strings words{"7", "8",  "8-", "9", ".", "7-", ".", ".", "8",
                      ".", "9-", "8-", ".", "7", "7-", "8", "."};
  for (size_t turn = 0; turn < words.size(); ++turn) {
    turn % 3 == 2 ? play(fs, {words[turn]}) : play(writers.at(turn % 3), {words[turn]});
    expect_files_to_match_the_log(fs);
  }
  EXPECT_EQ(indexed_aborts(fs).size(), 5);
  EXPECT_THAT(writers[0].lock_for_write().transactions().open(),
              ElementsAre(OpenTransaction{8, 0, Offset(15)}));
}

TEST(TransactionFiles, SpareReadersAllButTheEndOfALongLog) {
  MemoryFileSystem fs;
  const auto append_mib = [&](int count) { append_each(fs, Strings(count, std::string(mib, 'v'))); };
  const auto mib_read_for_stable = [&](int64_t stable) {
    const int64_t before = fs.log_bytes_read();
    EXPECT_EQ(find_extent(test_partition(fs)).stable, Offset(stable));
    return (fs.log_bytes_read() - before) / mib;
  };
  append_mib(10);
  play(fs, {"7"});
  EXPECT_LT(mib_read_for_stable(10), 5);
  append_mib(10);
  EXPECT_EQ(snapshots_in(fs), (std::map<int64_t, OpenByProducer>{{0, {}}, {21, {{7, 10}}}}));
  EXPECT_LT(mib_read_for_stable(10), 5);
}

TEST(TransactionFiles, TellOfNothingThatIsNotSynced) {
  MemoryFileSystem fs;
  PartitionWriter writer = open_writer(fs);
  play(writer, {"7", "7+"});
  append(writer, {std::string(TransactionFiles::snapshot_interval_bytes, 'v')});
  EXPECT_EQ(snapshots_in(fs).size(), 1);
  writer.sync();
  EXPECT_TRUE(snapshots_in(fs).contains(3));
}

TEST(TransactionFiles, LoseTheEntryOfAnAbortThatAPowerCutHasTakenBack) {
  MemoryFileSystem fs;
  play(fs, {"7"});
  {
    PartitionWriter writer = open_writer(fs);
    play(writer, {"7-"});
  }
  sync_transaction_index(fs, test_partition(fs).segments().back());
  fs.restart(MemoryFileSystem::Loss::unsynced);
  ASSERT_EQ(indexed_aborts(fs).size(), 1);
  play(fs, {"7+"});
  EXPECT_THAT(indexed_aborts(fs), IsEmpty());
}

TEST(TransactionFilesFaults, LeaveFilesThatMatchTheLog) {
  const Strings words{"7", "8", "7-", "7", "8-", "7+", "9", "9-"};
  const auto play_the_rest = [&](MemoryFileSystem& fs) {
    PartitionWriter writer = open_writer(fs);
    const int64_t done = writer.lock_for_write().next_offset().value - 1;
    play(writer, Strings(words.begin() + done, words.end()));
    writer.sync();
  };
  const auto verify = [&](MemoryFileSystem& fs) {
    for (const Finding& finding : check(fs)) EXPECT_NE(finding.severity, Severity::damage) << finding.cause;
    play_the_rest(fs);
    open_writer(fs).lock_for_write().roll();
    expect_files_to_match_the_log(fs);
    EXPECT_THAT(values_of(read_all(fs)), ElementsAre("0", "4"));
  };
  try_every_fault({[](auto& fs) { play(fs, {"."}, small_segments); }, play_the_rest, verify});
}

TEST(TransactionFiles, AreRebuiltByARepair) {
  MemoryFileSystem fs;
  play(fs, {"7", "7-", ".", "."}, small_segments);
  fs.remove(segment_path(0, suffix::transaction_index));
  EXPECT_THAT(check(fs), IsEmpty());
  repair(fs);
  EXPECT_THAT(indexed_aborts(fs), ElementsAre(abort_of(7, 0, 1, 2)));

  flip_byte(fs, segment_path(0, suffix::transaction_index), 9);
  EXPECT_THAT(sentences_of(check(fs)), ElementsAre(testing::HasSubstr("aborted at offset 1")));
  repair(fs);
  expect_files_to_match_the_log(fs);
}

TEST(TransactionFiles, KeepATransactionOpenWhenTheStateIsLost) {
  for (const bool is_damaged : {false, true}) {
    MemoryFileSystem fs;
    play(fs, {".", "7"});
    if (is_damaged) {
      fs.put("data/t-0/klog.state", "junk");
      repair(fs);
    } else {
      fs.remove("data/t-0/klog.state");
    }
    play(fs, {"."});
    EXPECT_EQ(find_extent(test_partition(fs)).stable, Offset(1));
  }
}

TEST(TransactionFiles, NameTheFirstOffsetOfATransactionThatATrimHasCut) {
  MemoryFileSystem fs;
  play(fs, {"7", ".", "7", ".", "7"}, small_segments);
  trim_partition({fs, "data"}, {"t", 0}, Offset(4), ignore_notice);
  EXPECT_EQ(find_extent(test_partition(fs)).stable, Offset(4));
  play(fs, {"7-", "."});
  EXPECT_THAT(indexed_aborts(fs), ElementsAre(abort_of(7, 0, 5, 6)));
  EXPECT_THAT(values_of(read_all(fs)), ElementsAre("6"));
}

// Readers.

TEST(TransactionReading, SearchesForAMarkerOnceHoweverOftenItRests) {
  MemoryFileSystem fs;
  {
    PartitionWriter writer = open_writer(fs);
    for (int count = 0; count < 32; ++count) {
      std::string batch = in_transaction(batch_of_values({std::string(256 * kib, 'v')}), 7);
      writer.append(batch);
    }
    play(writer, {"7+"});
  }
  const auto mib_read = [&](Isolation isolation) {
    const int64_t before = fs.log_bytes_read();
    VisibleReader reader(test_partition(fs), isolation, {});
    int batches = 0;
    for (; reader.next(); ++batches) {
      reader.resume(reader.position());
      reader.rest();
    }
    EXPECT_EQ(batches, 33);
    return (fs.log_bytes_read() - before) / mib;
  };
  EXPECT_LT(mib_read(Isolation::committed), mib_read(Isolation::uncommitted) + 32);
}

TEST(TransactionReading, FindsTheRightMarkerAfterGoingBack) {
  MemoryFileSystem fs;
  play(fs, {"7", "7-", "7", "7+"});
  VisibleReader reader(test_partition(fs), Isolation::committed, {});
  reader.seek(Offset(2));
  EXPECT_EQ(reader.next().value().from, Offset(2));
  reader.seek(Offset(0));
  EXPECT_EQ(reader.next().value().from, Offset(1));
}

// Followers.

void lead(FileSystem& fs, const Path& directory, int32_t epoch, const Strings& words) {
  PartitionWriter writer = Node(fs, directory, /*in_cluster=*/directory == "data").lead(epoch);
  play(writer, words);
  writer.sync();
}

void follow(FileSystem& fs, int32_t epoch) {
  catch_up(*Node(fs, "data").follow(epoch), Node(fs, "leader", /*in_cluster=*/false));
}

/// The follower has aborted in a leadership of its own what the next leader goes on to commit.
void diverge(MemoryFileSystem& fs) {
  lead(fs, "leader", 1, {"7", "8", "8-", "9"});
  follow(fs, 1);
  lead(fs, "data", 2, {"7-", "9-", "8"});
  lead(fs, "leader", 3, {"7+", ".", "9-", "8"});
}

TEST(TransactionFiles, FollowATruncation) {
  MemoryFileSystem fs;
  diverge(fs);
  ASSERT_EQ(indexed_aborts(fs).size(), 3);
  OpenTransactions reader(test_partition(fs));
  reader.catch_up();
  follow(fs, 3);
  EXPECT_THAT(indexed_aborts(fs), ElementsAre(abort_of(8, 1, 2, 0), abort_of(9, 3, 6, 7)));
  expect_files_to_match_the_log(fs);
  reader.catch_up();
  EXPECT_THAT(reader.transactions().open(), ElementsAre(OpenTransaction{8, 0, Offset(7)}));
}

TEST(TransactionFilesFaults, LeaveAFollowersFilesMatchingItsLog) {
  const auto verify = [](MemoryFileSystem& fs) {
    follow(fs, 3);
    Node(fs, "data").lead(4).lock_for_write().roll();
    expect_files_to_match_the_log(fs);
  };
  const auto heal = [](MemoryFileSystem& fs) {
    const Node node(fs, "data");
    if (node.partition().state().sync_failed) set_damage_aside(node.partition(), node.claim(), ignore_notice);
  };
  try_every_fault({diverge, [](auto& fs) { follow(fs, 3); }, verify, {}, heal});
}

TEST(OpenTransactions, CountOneAsOpenUntilItsMarkerIsCommitted) {
  MemoryFileSystem fs;
  PartitionWriter writer = Node(fs, "data").lead(1);
  play(writer, {".", "7", "7+", "."});
  for (const auto& [watermark, stable] : {std::pair{2, 1}, {3, 3}}) {
    writer.lock_for_write().set_high_watermark(Offset(watermark));
    EXPECT_EQ(find_extent(test_partition(fs)).stable, Offset(stable));
  }
}

// Compaction.

using compacting::at;
using compacting::compact;

constexpr int64_t minute_ms = 60'000;
constexpr int64_t day_ms = 86'400'000;

/// The producers of the batches that are left, with -1 for a batch outside any transaction.
std::vector<int64_t> producers_after_compactions(FileSystem& fs, std::initializer_list<int64_t> times) {
  for (const int64_t time : times) {
    play(fs, {"."});
    compact(fs, {.now = from_epoch_ms(time), .roll = true, .force = true});
  }
  std::vector<int64_t> producers;
  PartitionReader reader(test_partition(fs));
  while (const auto fetched = reader.next()) producers.push_back(fetched->batch.producer().id);
  return producers;
}

TEST(TransactionCompaction, LeavesNothingOfAProducerThatHasLeft) {
  MemoryFileSystem fs;
  const std::string local = std::to_string(local_producer_id(0, 0));
  play(fs, {"7", "7+", local, local + "-"});
  EXPECT_THAT(producers_after_compactions(fs, {2000, 3000}), ElementsAre(7, 7, local_producer_id(0, 0), -1));
  EXPECT_THAT(producers_after_compactions(fs, {2 * day_ms, 3 * day_ms, 4 * day_ms}), ElementsAre(-1));
  EXPECT_THAT(indexed_aborts(fs), IsEmpty());
}

TEST(TransactionCompaction, DropsTheSpentMarkersOfAnInternalTopicAfterAMinute) {
  MemoryFileSystem fs;
  TopicEditor({fs, "data"}).create("__t", {});
  const PartitionDirectory partition = LogDirectory(fs, "data").partition({"__t", 0});
  PartitionWriter writer(PartitionAccess(partition, WriteClaim(fs, "data")), TopicSettings());
  const auto commit_and_compact = [&](int64_t time) {
    play(writer, {"7", "7+"});
    compact_partition(partition, compacting::compacted(),
                      {.now = from_epoch_ms(time), .roll = true, .force = true});
  };
  for (const int64_t time : {0, 0, 0}) commit_and_compact(time);
  const auto has_first_marker = [&] {
    return PartitionReader(partition).next()->batch.base_offset() == Offset(1);
  };
  commit_and_compact(minute_ms - 1);
  EXPECT_TRUE(has_first_marker());
  commit_and_compact(minute_ms);
  EXPECT_FALSE(has_first_marker());
}

TEST(TransactionCompaction, LetsNoRecordReplaceAnotherBeforeItsMarkerIsCommitted) {
  MemoryFileSystem fs;
  play(fs, {".", "7"});
  open_writer(fs).lock_for_write().roll();
  play(fs, {"7+"});
  compact(fs, {.now = from_epoch_ms(5000), .high_watermark = Offset(2)});
  EXPECT_THAT(values_of(read_all(fs)), ElementsAre("0", "1"));
  compact(fs, at(5000));
  EXPECT_THAT(values_of(read_all(fs)), ElementsAre("1"));
}

TEST(TransactionCompaction, MakesReadersPassOverASnapshotWhoseTransactionHasGone) {
  MemoryFileSystem fs;
  const std::string local = std::to_string(local_producer_id(0, 0));
  play(fs, {local});
  open_writer(fs).lock_for_write().roll();
  const std::string snapshot = fs.content(segment_path(1, suffix::producer_snapshot));
  play(fs, {local + "+"});
  ASSERT_THAT(producers_after_compactions(fs, {2000, 3000, 2 * day_ms}), ElementsAre(-1));
  remove_snapshots_above(test_partition(fs), Offset(0));
  fs.put(segment_path(1, suffix::producer_snapshot), snapshot);
  EXPECT_EQ(find_extent(test_partition(fs)).stable, Offset(5));
}

TEST(TransactionCompaction, LeavesNoTransactionOpenForAReaderThatHasMissedItsMarker) {
  MemoryFileSystem fs;
  const std::string local = std::to_string(local_producer_id(0, 0));
  play(fs, {local});
  TransactionCache cache;
  ASSERT_EQ(cache.catch_up(test_partition(fs)).first_offset, Offset(0));
  play(fs, {local + "+"});
  ASSERT_THAT(producers_after_compactions(fs, {2000, 3000, 2 * day_ms}), ElementsAre(-1));
  EXPECT_FALSE(cache.catch_up(test_partition(fs)).first_offset.has_value());
}

}  // namespace
}  // namespace klog::test::transaction_files
