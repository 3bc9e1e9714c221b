#include "libklog/storage/partition/idempotent_writer.h"

#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/partition/partition_reader.h"

namespace klog {

using Snapshot = ProducerTable::Snapshot;

ProducerTable::Judgement IdempotentWriter::append(std::span<char> batch, Timestamp now) {
  const Batch view = BatchEditor(batch).view();
  if (view.producer().id < 0) {
    bytes_since_snapshot_ += view.size();
    return {.base_offset = writer_.append(batch).start};
  }
  while (true) {
    if (!current_) load(now);
    PartitionWriter::Turn turn = writer_.take_turn();
    if (turn.generation() != current_->generation) {
      current_.reset();  // A repair may have taken batches out.
      continue;
    }
    ProducerTable::Judgement judgement = current_->table.judge(view, now);
    if (judgement.verdict != ProducerTable::Verdict::fresh) return judgement;
    judgement.base_offset = turn.append(batch).start;
    current_->table.add(view, now);
    current_->end = view.next_offset();
    bytes_since_snapshot_ += view.size();
    return judgement;
  }
}

void IdempotentWriter::load(Timestamp now) {
  Snapshot present;
  {
    const PartitionWriter::Turn turn = writer_.take_turn();
    present.generation = turn.generation();
    present.end = turn.next_offset();
  }
  const Path path = partition().directory() / file_name::producers;
  const auto file = read_whole_file(partition().fs(), path);
  if (!file) {
    if (present.end > Offset(0)) writer_.sync_all();
    store(present);
    current_ = std::move(present);
    return;
  }

  PartitionReader reader(partition(), {.skipped = [](const Damage&) {}});
  auto stored = parse_file(path, [&] { return Snapshot::decode(*file); });
  if (stored && stored->generation == present.generation && stored->end <= present.end) {
    present.table = std::move(stored->table);
    reader.seek(stored->end);
  }
  while (reader.position() < present.end) {
    const auto fetched = reader.next();
    if (!fetched) break;
    present.table.add(fetched->batch, now);
    bytes_since_snapshot_ += fetched->batch.size();
  }
  current_ = std::move(present);
}

void IdempotentWriter::sync(int64_t snapshot_after_bytes, std::unique_lock<std::mutex>* others_may_append) {
  // Taken before the sync, as a snapshot must never tell of a batch that a power cut could take back.
  std::optional<Snapshot> due;
  if (is_snapshot_due(snapshot_after_bytes)) {
    due = current_;
    bytes_since_snapshot_ = 0;
  }
  writer_.sync_all(others_may_append);
  if (due) succeeds([&] { store(*due); });  // An old one only makes the next scan longer.
}

void IdempotentWriter::store(const Snapshot& snapshot) {
  replace_whole_file(partition().fs(), partition().directory() / file_name::producers, snapshot.encode(),
                     partition().directory() / file_name::new_producers);
}

}  // namespace klog
