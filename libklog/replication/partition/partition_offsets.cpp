// The part of Partition that looks up offsets, and moves the log's start.

#include "libklog/replication/partition/partition.h"
#include "libklog/storage/partition/largest_timestamp.h"
#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/partition/partition_reader.h"
#include "libklog/storage/retention/trim.h"

namespace klog {

LogExtent Partition::verified_extent() {
  check_leads();
  const LogExtent extent = view_->fresh_extent();
  check_log_is_whole();
  return extent;
}

/// Comes before an answer that tells a client that the log ends earlier than the client thinks.
void Partition::check_end_is_known(const LogExtent& extent) {
  if (extent.is_damaged) {
    fail(ErrorCode::damaged, "{} is damaged near its end, offset {}", directory().directory(), extent.end);
  }
  if (commits_) commits_->check_is_not_stalled();
}

template <typename Value, typename Find>
void Partition::look_up(Find find, Answer<Value> done) {
  client_reads_.run([self = shared_from_this(), find, done = std::move(done)] {
    Value value{};
    const Outcome outcome = attempt(self->context_.log, [&] { value = find(); });
    done(outcome, value);
  });
}

void Partition::list_offset(const OffsetQuery& query, Answer<ListedOffset> done) {
  look_up<ListedOffset>([this, query] { return find_offset(query); }, std::move(done));
}

ListedOffset Partition::find_offset(const OffsetQuery& query) {
  using enum OffsetQuery::Kind;
  if (query.kind != earliest) check_has_caught_up();
  const LogExtent extent = verified_extent();
  const Offset end = query.only_committed ? extent.stable : extent.high_watermark;
  ListedOffset found{query.kind == earliest ? extent.start : end};
  if (query.kind != earliest && query.kind != latest) {
    const Timestamp time =
        query.kind == first_at_time ? query.time : find_largest_timestamp(directory(), {extent.start, end});
    PartitionReader reader(directory());
    // As in Kafka, the largest timestamp may be a marker's.
    const std::optional<Timestamp> reached =
        reader.seek_time(std::max(time, Timestamp()), /*finds_markers=*/query.kind == largest_timestamp);
    if (!reached || reader.position() >= end) return {};
    found = {reader.position(), *reached};
  }
  found.epoch = commits_ ? commits_->history().epoch_at(found.offset) : epoch();
  return found;
}

void Partition::end_of_epoch(LeaderEpoch asked, Answer<EpochEnd> done) {
  look_up<EpochEnd>([this, asked] { return find_epoch_end(asked); }, std::move(done));
}

/// A consumer takes an end below its position for a truncation, and goes back there.
EpochEnd Partition::find_epoch_end(LeaderEpoch asked) {
  const LeaderEpoch current = epoch();
  if (asked < LeaderEpoch(0) || (current >= LeaderEpoch(0) && asked > current))
    return {LeaderEpoch(-1), Offset(-1)};
  const LogExtent extent = verified_extent();
  check_end_is_known(extent);
  // A lone server has only ever had its present epoch, which ends where the log does.
  if (!commits_) return {asked, extent.end};
  const EpochEnd found = commits_->history().end_of(asked, extent.end);
  // As Kafka does for an epoch before the first that it knows.
  return {found.epoch < LeaderEpoch(0) ? asked : found.epoch, found.end};
}

void Partition::trim(Offset before, Deadline deadline, Answer<Offset> done) {
  const auto start = std::make_shared<Offset>(before);
  const Done answer = with_timeout(deadline, [start, done = std::move(done)](const Outcome& outcome) {
    done(outcome, outcome.error == KafkaError::none ? *start : Offset(-1));
  });
  // The bound is fixed once, so that a trim that waits for a lock spares the records that come meanwhile.
  const auto trim_below = [this, start, answer, deadline](const Outcome& outcome, Offset bound) {
    if (outcome.error != KafkaError::none) return answer(outcome);
    const auto work = [this, start, bound] { *start = trim_files(bound); };
    retry_on_disk(deadline, work, answer);
  };
  look_up<Offset>([this, before] { return find_trim_bound(before); }, trim_below);
}

Offset Partition::find_trim_bound(Offset before) {
  check_has_caught_up();
  if (!topic()->settings.deletes)
    refuse(KafkaError::policy_violation, "the cleanup.policy of {} lacks delete", id().topic);
  const Offset end = verified_extent().high_watermark;
  if (before == Offset(-1)) return end;
  if (before < Offset(0) || before > end)
    refuse(KafkaError::offset_out_of_range, "{} has no offset {}", id(), before);
  return before;
}

/// Returns the log's new start.
Offset Partition::trim_files(Offset before) {
  check_leads();
  trim_partition(context_.directory, id(), before, context_.log);
  view_->note_change();
  return find_log_start(directory());
}

}  // namespace klog
