#include "libklog/storage/partition/lost_markers.h"

#include "libklog/base/shell_word.h"
#include "libklog/storage/partition/slot_state.h"

namespace klog {
namespace {

bool lacks_unfinished_state(const PartitionDirectory& partition, int64_t producer_id) {
  if (!is_local_producer(producer_id) || partition.is_lone_file()) return false;
  if (partition.directory().filename() != fmt::format("{}", partition.id())) return false;
  if (const PartitionState state = partition.state(); state.in_cluster || state.role == Role::follower)
    return false;
  const LogDirectory directory(partition.fs(), parent_of(partition.directory()));
  if (!directory.fs().exists(directory.entry(file_name::writer_slots))) return false;
  const auto latest = read_slot_state(directory, slot_of_producer(producer_id));
  return !latest || latest->state.producer_id != producer_id || !latest->is_unfinished();
}

}  // namespace

bool is_finished_local_writer(const PartitionDirectory& partition, int64_t producer_id) {
  bool is_finished = false;
  best_effort("whoever cannot read the state waits for the marker",
              [&] { is_finished = lacks_unfinished_state(partition, producer_id); });
  return is_finished;
}

std::optional<Damage> find_lost_marker(const PartitionDirectory& partition,
                                       const TransactionCache::Open& open, TransactionCache& cache) {
  if (open.all.empty()) return std::nullopt;
  const OpenTransaction oldest = open.all.front();
  if (!is_finished_local_writer(partition, oldest.producer_id)) return std::nullopt;
  const std::vector<OpenTransaction> still = cache.catch_up(partition).all;
  if (still.empty() || still.front() != oldest) return std::nullopt;

  PartitionReader reader(partition);
  reader.seek(oldest.first_offset);
  const auto first = reader.next();
  if (!first) return std::nullopt;
  Damage damage = reader.as_damage(
      first->batch,
      fmt::format("the transaction that begins here has lost its marker; to read on without its "
                  "records, run: klog-topic transactions {} --abort {}",
                  shell_path(partition.directory().native()), oldest.producer_id));
  damage.offsets.end = damage.offsets.start;
  return damage;
}

}  // namespace klog
