#include "tools/dump/batch_listing.h"

#include <algorithm>
#include <array>

#include "libklog/format/offsets_topic.h"
#include "libklog/format/transaction_state.h"
#include "libklog/storage/partition/log_tail.h"

namespace klog {
namespace {

constexpr auto batch_columns = std::to_array<Report::Column>({
    {"position", 10},
    {"base_offset", 11},
    {"last_offset", 11},
    {"count", 5},
    {"bytes", 7},
    {"codec", -6},
    {"max_timestamp", -24},
    {"magic", Report::json_only},
    {"crc", Report::json_only},
    {"timestamp_type", Report::json_only},
    {"leader_epoch", Report::json_only},
    {"producer_id", Report::json_only},
    {"producer_epoch", Report::json_only},
    {"base_sequence", Report::json_only},
    {"transactional", Report::json_only},
    {"control", Report::json_only},
    {"delete_horizon", Report::json_only},
});
constexpr FileDump::Table batch_table{"batch", batch_columns};

/// What sets a batch apart from the plainest kind, for a line below its row.
std::string traits_of(const Batch& batch) {
  std::string text;
  if (batch.is_legacy()) text += fmt::format(" format=v{}", batch.magic());
  if (batch.leader_epoch() > LeaderEpoch(0)) text += fmt::format(" leader_epoch={}", batch.leader_epoch());
  const ProducerFields producer = batch.producer();
  if (producer.id >= 0) text += fmt::format(" producer={}/{}", producer.id, producer.epoch);
  if (producer.id >= 0 && producer.base_sequence >= 0)
    text += fmt::format(" sequence={}", producer.base_sequence);
  if (batch.is_transactional()) text += " transactional";
  if (batch.is_control()) text += " control";
  if (batch.has_log_append_time()) text += " log_append_time";
  if (const auto horizon = batch.delete_horizon()) text += " delete_horizon=" + format_timestamp(*horizon);
  return text;
}

void add_row(const Batch& batch, FilePosition position, FileDump& dump) {
  const ProducerFields producer = batch.producer();
  dump.add(batch_table,
           {position, batch.knows_base_offset() ? Cell(batch.base_offset()) : Cell(), batch.last_offset(),
            batch.record_count(), batch.size(), codec_name(batch.codec()), batch.max_timestamp(),
            int{batch.magic()}, batch.crc(), batch.has_log_append_time() ? "append" : "create",
            batch.leader_epoch(), producer.id, producer.epoch, producer.base_sequence,
            batch.is_transactional(), batch.is_control(), batch.delete_horizon()});
  if (dump.is_json()) return;
  if (const std::string traits = traits_of(batch); !traits.empty())
    dump.remark(std::string(10, ' ') + traits);
}

/// A damaged klog.state is named when its turn comes, and must not hide the segments.
PartitionState state_or_default(const PartitionDirectory& partition) {
  PartitionState state;
  best_effort("klog.state's own listing reports the error", [&] { state = partition.state(); });
  return state;
}

}  // namespace

BatchListing::BatchListing(PartitionDirectory partition, SegmentDetail detail, FileDump& dump)
    : partition_(std::move(partition)), dump_(&dump) {
  // The name of a -delete, -future or -stray directory begins like the partition's.
  const std::string& topic = partition_.id().topic;
  const auto is_of = [&](std::string_view name) {
    return topic == name || topic.starts_with(fmt::format("{}-", name));
  };
  FindMeaning find_meaning = is_of(transaction_state_topic) ? meaning_of_transaction_record : nullptr;
  if (detail.as_offsets_topic || is_of(offsets_topic)) find_meaning = meaning_of_offsets_record;
  if (detail.records) records_.emplace(dump, find_meaning);
}

void BatchListing::list(File& file, NamedFile named) {
  const Place place = place_of(file, named);
  SegmentScanner scanner(file, named.base, gaps_below(place));
  do {
    while (const auto batch = scanner.peek()) {
      add_batch(*batch, scanner, place);
      scanner.pass(*batch);
    }
  } while (get_past_stop(scanner, place));
}

/// The tail checkpoint comes first, or a roll in between would look like a loss.
void BatchListing::look_at_directory() {
  tail_checkpoint_.reset();
  best_effort("the tail checkpoint only helps to name faults in the segments",
              [&] { tail_checkpoint_ = partition_.tail_checkpoint(state_or_default(partition_)); });
  segments_.emplace();
  best_effort("a segment can be listed without its neighbours", [&] { segments_ = partition_.segments(); });
}

BatchListing::Place BatchListing::place_of(const File& file, NamedFile named) {
  if (named.kind == FileKind::fragments) return Place::fragments;
  if (!segments_ || segments_->empty() || segments_->back().base <= named.base) look_at_directory();
  const auto found = std::ranges::lower_bound(*segments_, named.base, {}, &Segment::base);
  if (found == segments_->end() || found->log.filename() != file.path().filename()) return Place::apart;
  return std::next(found) == segments_->end() ? Place::active : Place::closed;
}

Offset BatchListing::gaps_below(Place place) const {
  const bool is_in_log = place == Place::active || place == Place::closed;
  return is_in_log ? partition_.gaps_below(state_or_default(partition_)) : Offset::max();
}

void BatchListing::add_batch(const Batch& batch, const SegmentScanner& scanner, Place place) {
  const FilePosition position = scanner.position();
  add_row(batch, position, *dump_);
  if (const auto fault = records_ ? records_->add(batch) : std::nullopt) {
    add_fault({scanner.file().path(),
               position,
               position + batch.size(),
               {batch.base_offset(), batch.next_offset()},
               *fault},
              place);
  }
}

/// Returns whether more batches may follow.
bool BatchListing::get_past_stop(SegmentScanner& scanner, Place place) {
  if (place == Place::active || place == Place::apart) return get_past_tail(scanner, place);
  if (scanner.rest_is_zero()) {
    dump_->add_zeros(scanner.position(), FilePosition(scanner.file().info().size));
    return false;
  }
  add_fault(scanner.skip_damage(), place);
  return true;
}

bool BatchListing::get_past_tail(SegmentScanner& scanner, Place place) {
  const BatchCheck stop = scanner.stop();
  const FilePosition end(scanner.file().info().size);
  const auto damage =
      place == Place::active
          ? judge_tail(partition_, tail_checkpoint_, scanner)
          : judge_tail(PartitionDirectory::of_file(partition_.fs(), scanner.file().path(), {}), {}, scanner);
  if (stop == BatchCheck::good && !damage) return false;
  if (scanner.peek()) return true;  // It was a write in progress.
  if (damage) {
    add_fault(*damage, place);
    scanner.skip_damage();
    return scanner.peek().has_value();
  }
  if (scanner.rest_is_zero()) {
    dump_->add_zeros(scanner.position(), end);
  } else {
    dump_->add_unparsed(scanner.position(), end, "an unfinished write: " + describe(stop));
  }
  return false;
}

void BatchListing::add_fault(const Damage& damage, Place place) {
  if (place == Place::fragments) return dump_->add_unparsed(damage.position, damage.end, damage.cause);
  dump_->add_damage(damage.position, damage.end, damage.cause, damage.describe());
}

}  // namespace klog
