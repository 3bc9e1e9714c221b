#include "libklog/replication/mirror/verification.h"

#include "libklog/client/record_stream.h"
#include "libklog/storage/topic/copied_settings.h"

namespace klog {
namespace {

constexpr int64_t records_between_progress = 10'000;

/// Names the first part in which two records differ, or returns an empty text.
std::string_view difference_between(const Record& one, const Record& other, bool compares_timestamps) {
  if (one.key != other.key) return "key";
  if (one.value != other.value) return "value";
  if (one.headers.count != other.headers.count || one.headers.encoded != other.headers.encoded)
    return "headers";
  return compares_timestamps && one.timestamp != other.timestamp ? "timestamp" : "";
}

/// Damage near the end hides it. Reading on then meets the damage.
Offset end_to_compare(Cursor& cursor) {
  const LogEnd end = cursor.find_end();
  cursor.tell_of_open_transaction();
  return end.damaged ? Offset::max() : end.offset;
}

class PartitionComparison {
 public:
  PartitionComparison(MirrorContext& context, const MirrorRoute& route, const TopicSettings& settings,
                      Cursor& source, Cursor& destination)
      : context_(context),
        settings_(settings),
        originals_(source, all_, no_deadline),
        copies_(destination, all_, no_deadline),
        source_name_(context.source.place().path / fmt::format("{}", source.id())),
        destination_name_(context.destination.place().path / fmt::format("{}", destination.id())) {
    // The ends come before the positions, so that these cover all records that are compared.
    const Offset source_end = end_to_compare(source);
    const Offset destination_end = end_to_compare(destination);
    context.destination.catch_up_on_positions();
    context.look_for_opposite_mirrors();
    const std::string key = route.position_key(source.id().partition);
    constexpr auto marker = MirrorSide::Marker::not_awaited;
    if (auto position = context.destination.find_position(key, marker);
        position && position->destination_id == route.destination.id)
      map_ = context.destination.map_of(key, std::move(*position));
    // A copy by klog-replicate has its source's id and offsets.
    if (route.source.id == route.destination.id)
      map_.emplace(MirrorPosition{.runs = {MirrorRun{.count = INT64_MAX}}}, nullptr);
    opposite_ = context.opposite_maps(route, source.id().partition);

    const std::optional<Timestamp> since = context.options.since;
    originals_.select({since ? source.find_time(*since) : Offset(0), source_end});
    const Offset first_copy = since && !map_ ? destination.find_time(*since) : Offset(0);
    copies_.select({map_ ? map_->position().destination_start : first_copy, destination_end});
  }

  int64_t run(CopyMeter& meter) {
    int64_t count = 0;
    const auto note_progress = [&](Offset reached) {
      meter.note({originals_.id(), reached, originals_.range().end, 0});
    };
    for (const Record* original; (original = peek_before_until(originals_)) != nullptr; originals_.pop()) {
      if (has_come_from_destination(original->offset)) continue;
      compare(*original);
      if (count++ % records_between_progress == 0) note_progress(original->offset);
    }
    if (!compacted_.empty()) fail_missing(compacted_.begin()->second);
    for (const Record* copy; (copy = peek_before_until(copies_)) != nullptr; copies_.pop()) pass_over(*copy);
    note_progress(originals_.range().end);
    originals_.rest();
    copies_.rest();
    return count;
  }

 private:
  const Record* peek_before_until(RecordStream& stream) const {
    const Record* record = stream.peek();
    const std::optional<Timestamp>& until = context_.options.until;
    return record != nullptr && until && record->timestamp >= *until ? nullptr : record;
  }

  bool has_come_from_destination(Offset offset) {
    return std::ranges::any_of(opposite_, [&](OffsetMap& map) { return map.has_destination(offset); });
  }

  void compare(const Record& original) {
    const Record* copy = find_copy(original.offset);
    if (copy == nullptr) return note_missing(original);
    const std::string_view part = difference_between(original, *copy, !settings_.log_append_time);
    if (!part.empty()) {
      fail(ErrorCode::damaged, "offset {} of {} and offset {} of {} differ in their {}", original.offset,
           source_name_, copy->offset, destination_name_, part);
    }
    if (original.key && !compacted_.empty()) compacted_.erase(std::string(*original.key));
    copies_.pop();
  }

  const Record* find_copy(Offset offset) {
    if (!map_) return copies_.peek();
    const std::optional<MirrorRun> run = map_->from_source(offset);
    if (!run || run->source != offset) fail_missing(offset);
    const Record* copy = copies_.peek();
    for (; copy != nullptr && copy->offset < run->destination; copy = copies_.peek()) {
      pass_over(*copy);
      copies_.pop();
    }
    return copy != nullptr && copy->offset == run->destination ? copy : nullptr;
  }

  /// The destination may have been compacted first. A later record of the key must then account for it.
  void note_missing(const Record& original) {
    if (!map_ || !settings_.compacts || !original.key) fail_missing(original.offset);
    if (original.value) {
      compacted_[std::string(*original.key)] = original.offset;
    } else {
      compacted_.erase(std::string(*original.key));
    }
  }

  /// For a record of the destination that has no original to be compared with. That is right if the source
  /// has dropped the original since, or if the record was mirrored the other way.
  void pass_over(const Record& copy) {
    if ((map_ && map_->has_destination(copy.offset)) ||
        std::ranges::any_of(opposite_, [&](OffsetMap& map) { return map.has_source(copy.offset); }))
      return;
    fail(ErrorCode::damaged, "offset {} of {} has not come from {}", copy.offset, destination_name_,
         source_name_);
  }

  [[noreturn]] void fail_missing(Offset offset) const {
    fail(ErrorCode::damaged, "offset {} of {} is missing in {}", offset, source_name_, destination_name_);
  }

  MirrorContext& context_;
  const TopicSettings& settings_;
  const RecordFilter all_ = {};
  RecordStream originals_;
  RecordStream copies_;
  Path source_name_;
  Path destination_name_;
  std::optional<OffsetMap> map_;
  std::vector<OffsetMap> opposite_;
  /// By key, the source's offset of a value whose copy has gone, and that nothing has replaced so far.
  std::map<std::string, Offset> compacted_;
};

int64_t verify_topic(MirrorContext& context, const std::string& name, const TopicCursors& cursors,
                     CopyMeter& meter) {
  const Target target = context.destination.topic(context.destination_of(name));
  const MirrorSide::Listing sources = context.source.list({name});
  const MirrorSide::Listing destinations = context.destination.list({target.topic});
  if (sources.topics.empty()) fail(ErrorCode::not_found, "the topic {} was deleted", name);
  if (destinations.topics.empty()) fail(ErrorCode::damaged, "{} is missing", target.path);
  const Topic& topic = destinations.topics.at(target.topic);
  const MirrorRoute route{context.source.end_of_route(sources.topics.at(name)),
                          context.destination.end_of_route(topic), context.options.name};
  const TopicSettings settings = resolve_settings(topic, destinations.defaults);

  const std::unique_ptr<Consumer> consumer =
      make_consumer(context.fs, {target}, {.events = {.notice = context.options.notify}});
  TopicCursors copies = MirrorContext::by_topic(consumer->poll({}).added)[target.topic];
  int64_t count = 0;
  for (const auto& [number, cursor] : cursors) {
    if (!copies.contains(number)) fail(ErrorCode::damaged, "{} has no partition {}", target.path, number);
    count += PartitionComparison(context, route, settings, *cursor, *copies.at(number)).run(meter);
  }
  return count;
}

}  // namespace

int64_t verify_mirror(MirrorContext& context, CopyMeter& meter) {
  const std::unique_ptr<Consumer> consumer = context.read_source();
  int64_t count = 0;
  for (const auto& [name, cursors] : MirrorContext::by_topic(consumer->poll({}).added))
    count += verify_topic(context, name, cursors, meter);
  return count;
}

}  // namespace klog
