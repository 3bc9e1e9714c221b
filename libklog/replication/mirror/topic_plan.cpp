#include "libklog/replication/mirror/topic_plan.h"

#include "libklog/base/text.h"
#include "libklog/format/position_record.h"
#include "libklog/format/record_decoder.h"
#include "libklog/storage/partition/partition_audience.h"

namespace klog {
namespace {

constexpr std::string_view advice_to_begin_anew = "pass a new --name to copy from the start again";
constexpr Duration patience_for_new_topic{10'000};
constexpr Duration pause_for_new_topic{50};

/// Whether the source still has the batch that was read last. One that compaction has changed proves nothing.
bool has_same_history(Cursor& cursor, const MirrorPosition& position) {
  if (position.last_batch < Offset(0)) return true;
  cursor.seek(position.last_batch);
  const auto fetched = cursor.next();
  if (!fetched) return true;
  const Batch& batch = fetched->batch;
  return batch.is_legacy() || batch.base_offset() > position.last_batch || batch.delete_horizon() ||
         batch.record_count() != batch.next_offset() - batch.base_offset() ||
         batch.crc() == position.last_batch_crc;
}

/// The time of the first record from `offset` on. Retention deletes no later segment before that record's.
std::optional<Timestamp> first_time_from(Cursor& cursor, Offset offset) {
  cursor.seek(offset);
  RecordDecoder decoder;
  while (const auto fetched = cursor.next()) {
    if (fetched->batch.is_control()) continue;
    decoder.open(fetched->batch);
    for (Record record; decoder.next(record);) {
      if (record.offset < fetched->from) continue;
      return record.timestamp == no_timestamp ? std::nullopt : std::optional(record.timestamp);
    }
  }
  return std::nullopt;
}

/// Fills in the plan of one topic, whose facts name both sides already.
class TopicPlanner {
 public:
  TopicPlanner(MirrorContext& context, TopicPlan& plan) : context_(context), plan_(plan) {}

  void run(const TopicCursors& cursors) {
    TopicFacts& facts = plan_.facts;
    if (plan_.route.source.id == plan_.route.destination.id)
      return refuse("is the source, or a copy of it; name another topic", ErrorCode::invalid_argument);
    tell_what_source_lacks();
    find_positions(cursors);
    facts.is_mirrored = !positions_.empty();
    context_.source.admin().look_ahead(partitions_in({facts.source}));
    for (const auto& [number, cursor] : cursors) {
      plan_partition(*cursor);
      cursor->rest();
    }
    check_destination_keeps_copies();
    if (facts.destination) check_for_loops();
    plan_.settings = plan_settings(facts, context_.options);
    for (const std::string& refusal : plan_.settings.refusals) refuse(refusal);
  }

 private:
  void refuse(std::string_view why, ErrorCode code = ErrorCode::condition_failed) {
    plan_.refusals.emplace_back(
        code, fmt::format("{} {}", context_.destination.topic(plan_.route.destination.topic).path, why));
  }

  void tell_what_source_lacks() {
    Topic& topic = plan_.facts.source;
    const Target target = context_.source.topic(topic.name);
    if (!topic.has_policy) {
      const std::string text = fmt::format("{} does not show its settings, so none are copied", target.path);
      target.cluster ? context_.report(Error(ErrorCode::condition_failed, text))
                     : context_.options.notify(text);
    }
    if (target.cluster) return;
    const LogDirectory directory(context_.fs, target.log_directory);
    if (!directory.is_cluster_node() && !directory.belongs_to_kafka()) return;
    const int32_t count = directory.topic(topic.name).partition_count();
    if (const int64_t absent = count - std::ssize(topic.partitions); absent > 0) {
      context_.report(Error(ErrorCode::condition_failed,
                            fmt::format("{} lacks {} that other brokers hold; use the cluster's URL",
                                        target.path, count_of(absent, "partition"))));
    }
    topic.set_partition_count(count);
  }

  void find_positions(const TopicCursors& cursors) {
    for (const auto& [number, cursor] : cursors) {
      auto position = context_.destination.find_position(plan_.route.position_key(number));
      if (position && position->destination_id == plan_.route.destination.id)
        positions_.emplace(number, std::move(*position));
    }
  }

  void plan_partition(Cursor& cursor) {
    const MirrorOptions& options = context_.options;
    const TopicPartition& id = cursor.id();
    const PartitionDescription description = context_.source.describe(id);
    const OffsetRange log = description.offsets;
    const auto found = positions_.find(id.partition);
    const MirrorPosition* stored = found == positions_.end() ? nullptr : &found->second;

    // All records of a partition that was added to a mirrored topic are owed, also those that have gone.
    const bool is_added = !positions_.empty() && id.partition > positions_.rbegin()->first;
    PartitionPlan plan{.partition = id.partition, .first = is_added ? Offset(0) : log.start, .end = log.end};
    if (const Offset since = options.since ? cursor.find_time(*options.since) : log.start; since > log.start)
      plan.skip_to = std::min(since, log.end);
    const Offset from =
        std::max(stored != nullptr ? stored->next : Offset(0), plan.skip_to.value_or(Offset(0)));
    plan.pending = {std::max(from, log.start),
                    options.until ? std::min(cursor.find_time(*options.until), log.end) : log.end};
    const bool is_damaged = !context_.source.place().cluster && cursor.find_end().damaged;
    if (is_damaged) plan.end = Offset::max();
    plan_.partitions.push_back(plan);

    // The copy meets the damage too, and stores what lies before it.
    unless_error(ErrorCode::damaged, [&] {
      if (stored != nullptr && !is_damaged) check_position(cursor, *stored, plan, log);
      if (!plan.pending.empty()) note_pending(cursor, from, plan.pending, description);
    });
  }

  void check_position(Cursor& cursor, const MirrorPosition& stored, const PartitionPlan& plan,
                      OffsetRange log) {
    const TopicPartition& id = cursor.id();
    if (stored.next > log.end) {
      refuse(fmt::format("has {} up to offset {}, but the source ends at {}; {}", id, stored.next, log.end,
                         advice_to_begin_anew));
    } else if ((stored.next < log.end || !context_.options.once) && !has_same_history(cursor, stored)) {
      plan_.refusals.push_back(diverged_source(id, stored.last_batch));
    }
    if (context_.options.since && plan.skip_to.value_or(log.start) < stored.skipped_below) {
      refuse(fmt::format("has been given {} from offset {} on, and older records would be out of order; {}",
                         id, stored.skipped_below, advice_to_begin_anew));
    }
  }

  void note_pending(Cursor& cursor, Offset from, OffsetRange pending, const PartitionDescription& source) {
    TopicFacts& facts = plan_.facts;
    const double share = static_cast<double>(pending.size()) / static_cast<double>(source.offsets.size());
    const auto bytes = static_cast<int64_t>(share * static_cast<double>(source.bytes));
    facts.most_bytes_in_partition = std::max(facts.most_bytes_in_partition, bytes);
    if (const auto time = first_time_from(cursor, from))
      facts.oldest = std::min(*time, facts.oldest.value_or(*time));
  }

  void check_for_loops() {
    if (!context_.look_for_opposite_mirrors() && !plan_.facts.is_mirrored) {
      return refuse(
          fmt::format("may be mirrored to the source, and only {} there tells; allow reading that topic, "
                      "or pass --one-way",
                      positions_topic));
    }
    for (const PartitionPlan& plan : plan_.partitions) {
      for (InboundMirror& mirror : context_.inbound_mirrors(plan_.route, plan.partition)) {
        if (!mirror.closes_ring(plan_.route)) continue;
        const std::optional<MirrorRun> run = mirror.map.from_destination(plan.pending.start);
        if (!run || run->destination >= plan.pending.end) continue;
        plan_.refusals.push_back(
            ring_of_mirrors({plan_.route.source.topic, plan.partition}, run->destination));
        return;
      }
    }
  }

  void check_destination_keeps_copies() {
    if (positions_.empty()) return;
    context_.destination.admin().look_ahead(partitions_in({plan_.facts.destination.value()}));
    for (const auto& [number, position] : positions_) {
      const Offset end = context_.destination.describe({plan_.route.destination.topic, number}).offsets.end;
      if (end >= position.destination_end) continue;
      refuse(fmt::format("has lost {} of partition {} since they were copied; {}",
                         OffsetRange{end, position.destination_end}, number, advice_to_begin_anew));
    }
  }

  MirrorContext& context_;
  TopicPlan& plan_;
  std::map<int32_t, MirrorPosition> positions_;
};

/// A server does not tell who may read its records, so a topic that is made of them is private.
Audience audience_of_source(MirrorContext& context, const Topic& topic) {
  const Path& place = context.destination.place().path;
  if (context.source.place().cluster) return Audience::of_unknown_source(context.fs, place);
  const LogDirectory directory(context.fs, context.source.place().path);
  Audience audience;
  for (const int32_t number : topic.partitions) {
    const PartitionDirectory partition = directory.partition({topic.name, number});
    if (context.fs.exists(partition.directory())) audience = readers_of(partition, place, audience);
  }
  return audience;
}

/// The brokers of a cluster hear of a change one by one.
MirrorSide::Listing await_topic(MirrorContext& context, const std::string& name, int32_t partitions) {
  for (const Deadline limit = deadline_after(patience_for_new_topic);;) {
    MirrorSide::Listing listing = context.destination.list({name});
    const auto topic = listing.topics.find(name);
    if (topic != listing.topics.end() && topic->second.has_policy &&
        topic->second.partition_count() >= partitions)
      return listing;
    if (has_passed(limit)) {
      fail(ErrorCode::io, "{} does not show its partitions and settings; is describe-configs allowed?",
           context.destination.topic(name).path);
    }
    pause_mirror(pause_for_new_topic, context.options.interrupt);
  }
}

}  // namespace

Error diverged_source(const TopicPartition& id, Offset offset) {
  return {ErrorCode::condition_failed,
          fmt::format("{}: from offset {} on, the source no longer has the records that were copied; {}", id,
                      offset, advice_to_begin_anew)};
}

Error ring_of_mirrors(const TopicPartition& id, Offset offset) {
  return {
      ErrorCode::condition_failed,
      fmt::format("{}: from offset {} on, mirrors have brought records of the destination here by way of a "
                  "third topic, and a ring of mirrors would loop; mirror back along the same way, or pass "
                  "--one-way to copy those records again",
                  id, offset)};
}

// The positions are read before the logs, so that another mirror cannot move them past an end that is known.
std::vector<TopicPlan> plan_topics(MirrorContext& context,
                                   const std::map<std::string, TopicCursors>& topics) {
  std::set<std::string> source_names;
  std::set<std::string> destination_names;
  for (const auto& [name, cursors] : topics) {
    source_names.insert(name);
    destination_names.insert(context.destination_of(name));
  }
  context.destination.catch_up_on_positions();
  const MirrorSide::Listing sources = context.source.list(source_names);
  const MirrorSide::Listing destinations = context.destination.list(destination_names);

  std::vector<TopicPlan> plans;
  for (const auto& entry : topics) {
    const std::string& name = entry.first;
    TopicPlan& plan = plans.emplace_back();
    plan.route = {{name}, {context.destination_of(name)}, context.options.name};
    plan.failure = MirrorContext::failure_of([&] {
      if (!sources.topics.contains(name)) fail(ErrorCode::not_found, "the topic {} was deleted", name);
      plan.facts = {.source = sources.topics.at(name),
                    .source_defaults = sources.defaults,
                    .destination_defaults = destinations.defaults,
                    .destination_may_be_kafka = context.destination.may_be_kafka(),
                    .now = wall_clock()};
      plan.route.source = context.source.end_of_route(plan.facts.source);
      if (const auto found = destinations.topics.find(plan.route.destination.topic);
          found != destinations.topics.end()) {
        plan.facts.destination = found->second;
        plan.route.destination = context.destination.end_of_route(found->second);
      }
      TopicPlanner(context, plan).run(entry.second);
    });
  }
  return plans;
}

void prepare_destination(MirrorContext& context, TopicPlan& plan) {
  if (!plan.settings.creates && !plan.settings.alters()) return;
  MirrorSide& destination = context.destination;
  const std::string name = plan.route.destination.topic;
  TopicChange change = plan.settings.change;
  if (plan.settings.creates) {
    if (!destination.place().cluster) change.audience = audience_of_source(context, plan.facts.source);
    destination.admin().create(name, change);
  } else {
    destination.admin().alter(name, change);
  }
  const MirrorSide::Listing listing = await_topic(context, name, plan.facts.source.partition_count());
  plan.route.destination = destination.end_of_route(listing.topics.at(name));
  if (!plan.settings.creates) return;
  // A server has told its defaults only now.
  const Properties shield = shield_from_defaults(plan.facts, change.set, listing.defaults);
  if (!shield.empty()) destination.admin().alter(name, {.set = shield});
}

}  // namespace klog
