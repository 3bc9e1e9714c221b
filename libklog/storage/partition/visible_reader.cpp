#include "libklog/storage/partition/visible_reader.h"

#include <algorithm>

#include "libklog/format/local_producer.h"
#include "libklog/storage/partition/lost_markers.h"

namespace klog {

VisibleReader::VisibleReader(PartitionDirectory partition, Isolation isolation, ReadEvents events,
                             TransactionCache* shared)
    : isolation_(isolation),
      events_(std::move(events)),
      reader_(std::move(partition), events_),
      cache_(shared) {}

LogEnd VisibleReader::find_end() {
  LogEnd end = find_log_end(partition());
  if (isolation_ == Isolation::uncommitted || end.offset == Offset(0)) return end;
  if (const Offset committed = partition().committed_below(partition().state()); committed < end.offset)
    end.offset = std::clamp(find_log_start(partition()), committed, end.offset);
  if (open_) catch_up();
  track_transactions_if_needed(/*has_met_one=*/false);
  const auto first = open_ ? open_->first_offset : std::nullopt;
  if (!first) return end;
  const Offset stable = std::min(std::max(*first, find_log_start(partition())), end.offset);
  return {stable, end.damaged || open_->later_damage, /*is_held_back=*/stable < end.offset};
}

void VisibleReader::seek(Offset offset) {
  reader_.seek(offset);
  if (outcomes_) outcomes_->rest();
}

void VisibleReader::resume(Offset offset) {
  seek(offset);
  reader_.resume(offset);
}

void VisibleReader::rest() {
  reader_.rest();
  if (outcomes_) outcomes_->rest();
}

void VisibleReader::close_file() {
  reader_.close_file();
  if (outcomes_) outcomes_->rest();
}

std::optional<FetchedBatch> VisibleReader::next() {
  if (isolation_ == Isolation::uncommitted) return reader_.next();
  awaits_local_writer_ = false;
  while (const auto fetched = reader_.next()) {
    if (fetched->batch.next_offset() > committed_below_) {
      const bool is_current = look_at_watermark();
      if (!is_current || fetched->batch.next_offset() > committed_below_) {
        reader_.resume(fetched->from);
        if (is_current) break;
        continue;
      }
    }
    if (!is_stable(*fetched)) {
      reader_.resume(fetched->from);
      report_damage_ahead();
      awaits_local_writer_ =
          std::ranges::any_of(open_->all, is_local_producer, &OpenTransaction::producer_id);
      break;
    }
    if (is_committed(fetched->batch)) return fetched;
  }
  return std::nullopt;
}

/// Only once the partition holds a record: until then, nothing shows who will write to it.
void VisibleReader::track_transactions_if_needed(bool has_met_one) {
  if (open_) return;
  const bool is_first_look = !std::exchange(has_judged_partition_, true);
  if (has_met_one || (is_first_look && may_hold_transactions(partition()))) {
    if (cache_ == nullptr) cache_ = (own_cache_ = std::make_unique<TransactionCache>()).get();
    catch_up();
  }
}

/// Reads what has been appended, and leaves the transactions of dead writers out of the open ones.
void VisibleReader::catch_up() {
  TransactionCache::Open open = cache_->catch_up(partition());
  if (own_cache_ && judge_writers(open)) open = cache_->catch_up(partition());
  // Damage may have swallowed a marker, and a verdict tells nothing of a producer's earlier transactions.
  const auto is_judged = [&](const OpenTransaction& one) {
    return verdicts_.of(one.producer_id).has_value();
  };
  if (!open.later_damage && std::erase_if(open.all, is_judged) > 0)
    open.first_offset = open.all.empty() ? std::nullopt : std::optional(open.all.front().first_offset);
  if (own_cache_ && !open.later_damage) open.later_damage = find_lost_marker(partition(), open, *cache_);
  open_ = std::move(open);
}

bool VisibleReader::judge_writers(const TransactionCache::Open& open) {
  std::vector<int64_t> producers;
  for (const OpenTransaction& one : open.all) producers.push_back(one.producer_id);
  bool has_found_one = false;
  const auto error = error_from([&] { has_found_one = verdicts_.judge(partition(), producers); });
  if (error && !std::exchange(has_told_of_verdict_, true)) {
    events_.notice(fmt::format("{}: cannot tell whether an open transaction has lost its writer: {}",
                               partition().id(), error->what()));
  }
  return has_found_one;
}

/// Returns false if the log has been cut: what was read ahead of the watermark may have been replaced since.
bool VisibleReader::look_at_watermark() {
  const PartitionState state = partition().state();
  const Offset committed = partition().committed_below(state);
  if (state.in_cluster && partition().state().generation != reader_.generation()) return false;
  committed_below_ = committed;
  return true;
}

bool VisibleReader::is_stable(const FetchedBatch& fetched) {
  track_transactions_if_needed(fetched.batch.is_transactional());
  if (!open_) return true;
  const auto is_held_back = [&] { return open_->first_offset.value_or(Offset::max()) <= fetched.from; };
  if (open_->position <= fetched.from || is_held_back()) catch_up();
  return !is_held_back();
}

/// A reader that waits for a marker never comes to the damage behind it, so it must hear of it here.
void VisibleReader::report_damage_ahead() {
  const auto damage = open_->later_damage;
  if (!damage) return;
  if (!events_.skipped) damage->raise();
  if (std::exchange(reported_damage_, damage->offsets.start) != damage->offsets.start)
    events_.skipped(*damage);
}

bool VisibleReader::is_committed(const Batch& batch) {
  if (!batch.is_transactional() || batch.is_control()) return true;
  if (std::exchange(generation_of_outcomes_, reader_.generation()) != reader_.generation()) outcomes_.reset();
  if (!outcomes_) outcomes_.emplace(partition(), /*skip_damage=*/static_cast<bool>(events_.skipped));
  auto outcome = outcomes_->of(batch);
  if (!outcome) outcome = verdicts_.of(batch.producer().id);
  if (!outcome) {
    events_.notice(fmt::format("{}: left out {}: the marker that ended the transaction is missing",
                               partition().id(), OffsetRange{batch.base_offset(), batch.next_offset()}));
  }
  return outcome == ControlType::commit;
}

}  // namespace klog
