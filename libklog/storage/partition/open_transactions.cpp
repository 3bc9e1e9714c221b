#include "libklog/storage/partition/open_transactions.h"

#include <algorithm>

#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/partition/producer_snapshots.h"

namespace klog {
namespace {

/// A reader who is further behind looks for the markers in the log.
constexpr size_t max_aborts_remembered = 1024;

}  // namespace

// Every broker that knows transactions also keeps leader epochs, and a copy of its partition has them too.
// klog keeps them only once a partition has a role, and from then on the state alone tells.
bool may_hold_transactions(const PartitionDirectory& partition) {
  const auto has = [&](std::string_view name) { return partition.fs().exists(partition.directory() / name); };
  if (partition.is_lone_file() || !has(file_name::state) || partition.belongs_to_kafka()) return true;
  const PartitionState state = partition.state();
  return state.has_transactions || (state.topic_id.empty() && has(file_name::epoch_checkpoint));
}

OpenTransactions::OpenTransactions(const PartitionDirectory& partition)
    : reader_(partition, {.lost =
                              [this](const TopicPartition&, OffsetRange lost) {
                                // The markers of those that were open may have been among the lost records.
                                transactions_.forget_open();
                                knows_aborted_from_ = std::max(knows_aborted_from_, lost.end);
                              },
                          .skipped =
                              [this](const Damage& damage) {
                                last_damage_ = damage;
                                knows_aborted_from_ = std::max(knows_aborted_from_, damage.offsets.end);
                              }}) {}

/// A snapshot outside the log tells of records that are not there, or misses markers that are gone. One above
/// the high watermark does not tell which markers are still to be committed.
void OpenTransactions::start_over(const PartitionState& state, Offset committed) {
  const PartitionDirectory& partition = reader_.partition();
  std::optional<PlacedSnapshot> start;
  if (const auto entries =
          partition.is_lone_file() ? std::nullopt : partition.fs().try_list(partition.directory())) {
    if (const std::vector<Segment> segments = segments_among(partition.directory(), *entries);
        !segments.empty()) {
      start = read_newest_snapshot(partition, state, *entries, segments.front().base,
                                   std::min(committed, find_log_end(partition).offset));
    }
  }
  transactions_ = start ? PartitionTransactions(start->producers) : PartitionTransactions();
  knows_aborted_from_ = position_ = start ? start->offset : Offset(0);
  // A reader cannot begin below the log's start, so it would miss any marker between the two.
  if (transactions_.first_open_offset() && position_ < find_log_start(partition)) transactions_.forget_open();
  committed_below_ = Offset(0);
  uncommitted_.clear();
  aborted_.clear();
  last_damage_.reset();
  reader_.seek(position_);
  generation_ = state.generation;
  purged_below_ = state.purged_below;
}

void OpenTransactions::catch_up() {
  const PartitionState state = reader_.partition().state();
  const Offset committed = reader_.partition().committed_below(state);
  // Compaction may have removed the marker of an open transaction before this reader came to it.
  const bool may_miss_marker = purged_below_ != state.purged_below &&
                               transactions_.first_open_offset().value_or(Offset::max()) < state.purged_below;
  if (generation_ != state.generation || may_miss_marker) start_over(state, committed);
  note_committed_below(committed);
  if (reader_.position() != position_) reader_.resume(position_);
  while (const auto fetched = reader_.next()) add(fetched->batch);
  position_ = reader_.position();
}

void OpenTransactions::add(const Batch& batch) {
  position_ = batch.next_offset();
  const std::optional<EndedTransaction> ended = transactions_.add(batch);
  if (!ended) return;
  if (ended->marker >= committed_below_) uncommitted_.push_back(*ended);
  if (ended->outcome == ControlType::commit) return;
  if (ended->outcome) aborted_.push_back(*ended);
  // Whoever reads below a marker that cannot be decoded must meet it.
  if (!ended->outcome) knows_aborted_from_ = std::max(knows_aborted_from_, ended->marker);
  if (aborted_.size() <= max_aborts_remembered) return;
  knows_aborted_from_ = std::max(knows_aborted_from_, aborted_.front().marker);
  aborted_.pop_front();
}

void OpenTransactions::note_committed_below(Offset offset) {
  committed_below_ = std::max(committed_below_, offset);
  while (!uncommitted_.empty() && uncommitted_.front().marker < committed_below_) uncommitted_.pop_front();
}

std::optional<Offset> OpenTransactions::first_offset() const {
  std::optional<Offset> first = transactions_.first_open_offset();
  for (const EndedTransaction& ended : uncommitted_)
    first = std::min(ended.first_offset, first.value_or(Offset::max()));
  return first;
}

std::optional<Damage> OpenTransactions::damage_after_first() const {
  const std::optional<Offset> first = transactions_.first_open_offset();
  return first && last_damage_ && last_damage_->offsets.start > *first ? last_damage_ : std::nullopt;
}

std::deque<EndedTransaction>::const_iterator OpenTransactions::first_aborted_after(Offset offset) const {
  return std::ranges::upper_bound(aborted_, offset, {}, &EndedTransaction::marker);
}

Offset OpenTransactions::committed_run_from(Offset from) const {
  if (from < knows_aborted_from_) return from;
  Offset end = transactions_.first_open_offset().value_or(position_);
  std::for_each(first_aborted_after(from), aborted_.end(),
                [&](const EndedTransaction& aborted) { end = std::min(end, aborted.first_offset); });
  return std::max(from, end);
}

std::optional<ControlType> OpenTransactions::outcome_of(const Batch& batch) const {
  const Offset offset = batch.base_offset();
  if (offset < knows_aborted_from_ || offset >= transactions_.first_open_offset().value_or(position_))
    return std::nullopt;
  const bool is_aborted =
      std::any_of(first_aborted_after(offset), aborted_.end(), [&](const EndedTransaction& aborted) {
        return aborted.producer_id == batch.producer().id && aborted.first_offset <= offset;
      });
  return is_aborted ? ControlType::abort : ControlType::commit;
}

}  // namespace klog
