#include "libklog/storage/partition/transaction_files.h"

#include <algorithm>

#include "libklog/storage/segment/index_lookup.h"
#include "libklog/storage/segment/transaction_index_file.h"

namespace klog {
namespace {

void add_and_collect_aborts(const Batch& batch, PartitionTransactions& transactions,
                            std::vector<AbortedTransaction>& aborted) {
  const std::optional<EndedTransaction> ended = transactions.add(batch);
  if (!ended || ended->outcome != ControlType::abort) return;
  aborted.push_back({ended->producer_id, ended->first_offset, ended->marker,
                     transactions.first_open_offset().value_or(ended->marker + 1)});
}

bool has_abort_marker(Bytes batches) {
  bool has_one = false;
  for_each_batch(batches, [&](const Batch& batch) {
    const auto marker = batch.is_control() && batch.is_transactional() ? decode_marker(batch) : std::nullopt;
    has_one = has_one || (marker && marker->type == ControlType::abort);
  });
  return has_one;
}

}  // namespace

const PartitionTransactions& TransactionFiles::catch_up(const Log& log) {
  // It comes back only after a success, as a failure may have left an index behind.
  std::optional<Loaded> loaded = std::exchange(loaded_, std::nullopt);
  if (loaded &&
      (loaded->generation != log.state.generation || loaded->segment_base != log.end.base ||
       loaded->position > log.end.size || log.end.size - loaded->position > snapshot_interval_bytes))
    loaded.reset();
  if (loaded && loaded->position < log.end.size) {
    const Segment active(log.partition.directory(), log.end.base);
    replay(log, active, *log.partition.fs().open(active.log, OpenMode::read), *loaded);
  }
  while (!loaded) loaded = try_load(log);
  loaded_ = std::move(loaded);
  return loaded_->transactions;
}

/// Returns nothing if retention or compaction has removed a segment meanwhile.
std::optional<TransactionFiles::Loaded> TransactionFiles::try_load(const Log& log) {
  FileSystem& fs = log.partition.fs();
  const std::vector<DirectoryEntry> entries = fs.list(log.partition.directory());
  const std::vector<Segment> segments = segments_among(log.partition.directory(), entries);
  if (segments.empty() || segments.back().base != log.end.base)
    fail(ErrorCode::not_found, "{} has lost its last segment", log.partition.directory());
  const PlacedSnapshot start =
      read_newest_snapshot(log.partition, log.state, entries, segments.front().base, log.end.next_offset)
          .value_or(PlacedSnapshot{segments.front().base});
  Loaded loaded{.generation = log.state.generation,
                .segment_base = Offset(-1),
                .offset = start.offset,
                .transactions = PartitionTransactions(start.producers)};
  const auto first = std::prev(std::ranges::upper_bound(segments, start.offset, {}, &Segment::base));
  for (const Segment& segment : std::span(first, segments.end())) {
    const auto file = fs.try_open(segment.log, OpenMode::read);
    if (!file) return std::nullopt;
    replay(log, segment, *file, loaded);
  }
  const bool is_far = start.offset < log.end.base ||
                      (start.offset == log.end.base && log.end.size.value > snapshot_interval_bytes);
  is_snapshot_due_ = is_snapshot_due_ || is_far;
  return loaded;
}

/// Reads a segment from where `loaded` stands to its end, and completes its index. It reads the files and not
/// the log, since a trim hides batches that Kafka will still find.
void TransactionFiles::replay(const Log& log, const Segment& segment, File& file, Loaded& loaded) {
  FileSystem& fs = log.partition.fs();
  const bool is_active = segment.base == log.end.base;
  const FilePosition end = is_active ? log.end.size : FilePosition(file.size());
  const Offset from = loaded.offset;
  SegmentScanner scanner(file, segment.base);
  if (loaded.segment_base == segment.base) {
    scanner.seek(loaded.position, from);
  } else {
    jump_towards_offset(fs, segment, scanner, from);
  }
  std::vector<AbortedTransaction> aborted;
  while (scanner.position() < end) {
    const auto batch = scanner.next();
    if (!batch) {
      if (scanner.stop() == BatchCheck::good || scanner.rest_is_zero()) break;
      scanner.skip_damage();  // Readers and klog-check report it.
    } else if (batch->next_offset() > loaded.offset) {
      add_and_collect_aborts(*batch, loaded.transactions, aborted);
      loaded.offset = batch->next_offset();
    }
  }
  update_transaction_index(fs, segment, {from, is_active ? log.end.next_offset : Offset::max()}, aborted);
  if (!is_active && !aborted.empty()) sync_transaction_index(fs, segment);
  loaded.segment_base = segment.base;
  loaded.position = end;
  if (is_active) loaded.offset = log.end.next_offset;
}

void TransactionFiles::note_appended(const Log& log, Bytes batches) {
  const FilePosition before(log.end.size.value - std::ssize(batches));
  // The rule needs no memory, so it also holds among writers that each append one record.
  const bool ends_interval =
      before.value / snapshot_interval_bytes != log.end.size.value / snapshot_interval_bytes;
  is_snapshot_due_ = is_snapshot_due_ || ends_interval;
  const bool is_current = loaded_ && loaded_->generation == log.state.generation &&
                          loaded_->segment_base == log.end.base && loaded_->position == before;
  const bool has_succeeded =
      best_effort("the batches are stored, and the next load completes the index", [&] {
        if (!is_current) {
          if (ends_interval || has_abort_marker(batches)) catch_up(log);
          return;
        }
        std::vector<AbortedTransaction> aborted;
        for_each_batch(batches, [&](const Batch& batch) {
          add_and_collect_aborts(batch, loaded_->transactions, aborted);
        });
        loaded_->position = log.end.size;
        const OffsetRange offsets{std::exchange(loaded_->offset, log.end.next_offset), log.end.next_offset};
        if (aborted.empty()) return;
        update_transaction_index(log.partition.fs(), Segment(log.partition.directory(), log.end.base),
                                 offsets, aborted);
      });
  if (!has_succeeded) forget();
}

bool TransactionFiles::close_segment(const Log& log) {
  const Segment segment(log.partition.directory(), log.end.base);
  const bool is_complete = best_effort("the offset index is removed below", [&] {
    catch_up(log);
    sync_transaction_index(log.partition.fs(), segment);
  });
  if (is_complete) return true;
  forget();
  log.partition.fs().remove(segment.file(suffix::offset_index));
  return false;
}

void TransactionFiles::begin_segment(const Log& log) {
  Loaded& loaded = loaded_.value();
  loaded.segment_base = loaded.offset = log.end.base;
  loaded.position = FilePosition(0);
  is_snapshot_due_ = !best_effort("a snapshot is stored after the next sync", [&] {
    store_snapshot(log.partition, {log.end.base, loaded.transactions.snapshot(wall_clock())},
                   file_name::temporary);
  });
}

std::optional<TransactionFiles::DueSnapshot> TransactionFiles::take_due_snapshot(const SegmentProgress& end) {
  if (!is_snapshot_due_ || !loaded_ || loaded_->segment_base != end.base) return std::nullopt;
  is_snapshot_due_ = false;
  // Other writers may have appended since, so the snapshot can stand before the end.
  return DueSnapshot{
      loaded_->generation, end.base, {loaded_->offset, loaded_->transactions.snapshot(wall_clock())}};
}

void TransactionFiles::DueSnapshot::store(const PartitionDirectory& partition, File& log,
                                          std::string_view temporary) const {
  best_effort("an older snapshot only makes the next scan longer", [&] {
    const Segment segment(partition.directory(), segment_base);
    if (partition.state().generation != generation ||
        partition.fs().info(segment.log).value_or(FileInfo()).id != log.info().id)
      return;
    sync_transaction_index(partition.fs(), segment);
    store_snapshot(partition, snapshot, temporary);
  });
}

void store_first_snapshots(const PartitionDirectory& partition, const SegmentProgress& synced) {
  best_effort("without a snapshot, the log is read from its start", [&] {
    // The one at the segment's base outlasts a truncation, and tells of transactions if klog.state is lost.
    store_snapshot(partition, {synced.base}, file_name::temporary);
    if (synced.size.value >= mib) store_snapshot(partition, {synced.next_offset}, file_name::temporary);
  });
}

void cut_transaction_files(const PartitionDirectory& partition, const SegmentProgress& end) {
  remove_snapshots_above(partition, end.next_offset);
  update_transaction_index(partition.fs(), Segment(partition.directory(), end.base),
                           {end.next_offset, end.next_offset}, {});
}

}  // namespace klog
