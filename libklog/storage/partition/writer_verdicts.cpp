#include "libklog/storage/partition/writer_verdicts.h"

#include <algorithm>

#include "libklog/storage/partition/durability.h"
#include "libklog/storage/partition/slot_state.h"
#include "libklog/storage/partition/writer_slots.h"

namespace klog {
namespace {

/// Returns nothing if the producer's markers have been written, or if the directory does not know it.
std::optional<ControlType> stored_outcome(const LogDirectory& directory, int64_t producer_id) {
  const auto latest = read_slot_state(directory, slot_of_producer(producer_id));
  if (!latest || latest->state.producer_id != producer_id || !latest->is_unfinished()) return std::nullopt;
  // The writer may have died before it had synced its decision. No power cut may take back a commit that a
  // reader has acted on.
  if (latest->state.is_committed()) sync_as_reader(latest->offset + 1, latest->home);
  return latest->state.is_committed() ? ControlType::commit : ControlType::abort;
}

}  // namespace

bool WriterVerdicts::judge(const PartitionDirectory& partition, const std::vector<int64_t>& producers) {
  std::erase_if(outcomes_, [&](const auto& entry) {
    return std::ranges::find(producers, entry.first) == producers.end();
  });
  const auto is_unjudged = [&](int64_t id) { return is_local_producer(id) && !outcomes_.contains(id); };
  if (std::ranges::none_of(producers, is_unjudged) || partition.is_lone_file()) return false;
  // A partition that was copied aside under another name may lack a part of a transaction that has committed.
  if (partition.directory().filename() != fmt::format("{}", partition.id())) return false;
  if (const PartitionState state = partition.state(); state.in_cluster || state.role == Role::follower)
    return false;
  const LogDirectory directory(partition.fs(), parent_of(partition.directory()));
  auto slots = WriterSlots::open_to_read(directory);
  if (!slots) return false;

  bool has_found_one = false;
  std::map<int64_t, ControlType> found;
  for (const int64_t id : producers) {
    // A later writer takes the slot's lock only once it has written the markers of the one before.
    if (!is_unjudged(id) || slots->live_writer(slot_of_producer(id))) continue;
    has_found_one = true;
    if (const auto outcome = stored_outcome(directory, id)) found.emplace(id, *outcome);
  }
  outcomes_.merge(found);
  return has_found_one;
}

}  // namespace klog
