#include "libklog/client/output/output_committer.h"

#include <algorithm>

#include "libklog/format/checksum.h"

namespace klog {
namespace {

constexpr std::string_view token_prefix = "klog.position:";
/// A longer name of a group is shortened, so that the id fits the 1 KiB that a full Produce leaves for it.
constexpr size_t max_group_in_id = 512;
/// Each time, the work is done again. Output that never fits a transaction's timeout must not go on so for
/// ever.
constexpr int max_times_fenced = 10;

std::string new_token() { return fmt::format("{}{}", token_prefix, new_topic_id()); }

std::string group_in_id(const std::string& group) {
  if (group.size() <= max_group_in_id) return group;
  size_t size = max_group_in_id;
  while ((group[size] & 0xc0) == 0x80) --size;  // The id stays UTF-8.
  return fmt::format("{}~{}~{:08x}", group.substr(0, size), group.size(), crc32c(group));
}

}  // namespace

size_t OutputCommitter::add_destination(const Target& target, SinkOptions options) {
  options.interrupt = options_.interrupt;
  if (options_.guarantee == OutputGuarantee::at_least_once) {
    destinations_.push_back({nullptr, make_batch_sink(fs_, target, options)});
  } else {
    Place& place = place_of(target);
    destinations_.push_back({&place, place.transactions->make_sink(target, options)});
  }
  return destinations_.size() - 1;
}

OutputCommitter::Place& OutputCommitter::place_of(const Target& target) {
  for (Place& place : places_) {
    if (place.target.lies_beside(fs_, target)) return place;
  }
  places_.push_back(
      {target, target.lies_beside(fs_, source_),
       make_transactions(fs_, target, {.notify = options_.notify, .interrupt = options_.interrupt})});
  return places_.back();
}

/// Elsewhere, sources with the same names may feed one place, so the id tells which topic is meant.
std::string OutputCommitter::transactional_id(const Place& place, GroupConsumer& member,
                                              const TopicPartition& id) const {
  std::string name = fmt::format("klog-group:{}:{}:{}", group_in_id(options_.group), id.topic, id.partition);
  if (place.holds_source) return name;
  const std::string topic_id = member.topic_id(id);
  if (!topic_id.empty()) return fmt::format("{}@{}", name, topic_id);
  return fmt::format("{}@{}", name,
                     source_.cluster ? source_.log_directory : fs_.real_path(source_.log_directory));
}

// The order matters. Once all places are fenced, no earlier owner can move a position, so what is read then
// stays true. The commit at the end proves that this member still owned the partition after it had fenced.
// So any later owner fences this member in turn.
std::optional<Offset> OutputCommitter::claim(GroupConsumer& member, const TopicPartition& id, Offset from) {
  if (!uses_transactions()) return from;
  std::vector<StoredPosition> stored = fence(member, id);
  const OffsetCommit commit = member.read_commit(id).value_or(OffsetCommit());
  std::string token = commit.metadata.starts_with(token_prefix) ? commit.metadata : "";
  Offset reached = std::max(from, commit.offset);
  if (reached > from && !member.has_reached(id, reached)) {
    reached = from;
    token.clear();  // The log was cut. The positions must not come to count again when it grows.
  }
  std::erase_if(stored,
                [&](const StoredPosition& one) { return one.token != token || one.offset <= reached; });
  std::ranges::sort(stored, {}, &StoredPosition::offset);
  for (const StoredPosition& position : stored) {
    if (is_of_another_log(member, id, position)) {
      options_.notify(
          fmt::format("{}: the output is stored up to offset {}, but the log has since lost records below "
                      "it; reading from {}",
                      id, position.offset, reached));
      token.clear();
      break;
    }
    reached = position.offset;
  }
  if (token.empty() && !std::ranges::all_of(places_, &Place::holds_source)) token = new_token();
  if (!member.commit_with_metadata(id, reached, token)) {
    claims_.erase(id);
    return std::nullopt;
  }
  Claim& claim = claims_[id];
  claim.token = token;
  claim.reached = reached;
  return reached;
}

/// Whether the source has been cut below the position, and has perhaps grown past it again.
bool OutputCommitter::is_of_another_log(GroupConsumer& member, const TopicPartition& id,
                                        const StoredPosition& position) const {
  if (!member.has_reached(id, position.offset)) return true;
  const Target partition{.kind = Target::Kind::topic,
                         .path = source_.log_directory / id.topic,
                         .log_directory = source_.log_directory,
                         .topic = id.topic,
                         .partition = id.partition,
                         .cluster = source_.cluster};
  const auto consumer = make_consumer(fs_, {partition}, {.isolation = Isolation::uncommitted});
  Cursor& cursor = *consumer->poll({.interrupt = options_.interrupt}).added.at(0);
  const Offset last = position.offset - 1;
  cursor.find_end();
  cursor.seek(last);
  // Where retention or compaction has taken the record, nothing speaks against the position.
  const auto fetched = cursor.next();
  if (!fetched) return false;
  RecordDecoder decoder;
  decoder.open(fetched->batch);
  for (Record record; decoder.next(record);) {
    if (record.offset == last) return fingerprint_of(record) != position.fingerprint;
  }
  return false;
}

/// Returns the partition's positions in all places that store one.
std::vector<StoredPosition> OutputCommitter::fence(GroupConsumer& member, const TopicPartition& id) {
  std::vector<StoredPosition> stored;
  for (Place& place : places_) {
    const std::string name = transactional_id(place, member, id);
    try {
      place.transactions->init(name);
      if (place.holds_source) continue;
      if (!place.positions) {
        place.positions.emplace(fs_, place.target, *place.transactions, options_.notify, options_.interrupt);
        place.stored = std::make_unique<PositionReader>(fs_, place.target, "klog-group:", options_.interrupt);
      }
      place.stored->catch_up();
      if (const auto value = place.stored->table().find(name))
        stored.push_back(place.stored->decode(name, *value, StoredPosition::decode));
    } catch (const CoordinatorUnavailable& error) {
      throw TransactionsRefused(error);
    } catch (const Error& error) {
      const bool is_refusal =
          error.code() == ErrorCode::unsupported || error.code() == ErrorCode::not_permitted;
      if (!is_refusal || !place.target.cluster) throw;
      throw TransactionsRefused(error);
    }
  }
  return stored;
}

std::vector<TopicPartition> OutputCommitter::commit(GroupConsumer& member,
                                                    const std::map<TopicPartition, Progress>& all) {
  std::vector<TopicPartition> fenced;
  Positions uncommitted;
  for (const auto& [id, progress] : all) {
    const auto claim = claims_.find(id);
    if (claim != claims_.end() && progress.next < claim->second.reached && !claim->second.token.empty()) {
      // The reader has gone back, since a new leader lacked records. The stored positions are void.
      claim->second.token = new_token();
      member.commit_with_metadata(id, claim->second.reached, claim->second.token);
    }
    if (progress.steps.empty() || !uses_transactions()) {
      write(progress.steps);
      uncommitted[id] = progress.next;
    } else if (!store_in_transactions(member, id, progress)) {
      fenced.push_back(id);
      continue;
    } else if (!destinations_[progress.steps.back().destination].place->holds_source) {
      uncommitted[id] = progress.next;
    }
    if (claim != claims_.end()) claim->second.reached = progress.next;
  }
  if (!uses_transactions()) {
    for (const Destination& destination : destinations_) destination.sink->settle();
  }
  member.commit(uncommitted);
  for (Place& place : places_) {
    if (place.positions) place.positions->maintain();
  }
  return fenced;
}

/// Steps that follow each other in one place share a transaction. The transactions commit in the order of
/// their records, so the greatest position in any place covers all that lies before it.
bool OutputCommitter::store_in_transactions(GroupConsumer& member, const TopicPartition& id,
                                            const Progress& progress) {
  const auto place_of_step = [&](const Step& step) { return destinations_[step.destination].place; };
  int& times_fenced = claims_.at(id).times_fenced;
  const Place* place = nullptr;
  try {
    for (std::span<const Step> left = progress.steps; !left.empty();) {
      place = place_of_step(left.front());
      const auto end =
          std::ranges::find_if(left, [&](const Step& step) { return place_of_step(step) != place; });
      const std::span<const Step> steps(left.begin(), end);
      left = left.subspan(steps.size());
      run_transaction(member, id, steps, left.empty() ? progress.next : steps.back().next);
      times_fenced = 0;
    }
    return true;
  } catch (const Error& error) {
    // A server's answer may have been lost, and the next claim finds the outcome. On a path, doubt means a
    // bad disk.
    const bool is_in_doubt =
        dynamic_cast<const TransactionInDoubt*>(&error) != nullptr && place->target.cluster;
    if (!is_in_doubt && dynamic_cast<const TransactionFenced*>(&error) == nullptr) throw;
    if (++times_fenced >= max_times_fenced)
      fail(ErrorCode::io, "{}: {} transactions in a row have failed; the last: {}", id, times_fenced,
           error.what());
    options_.notify(fmt::format("{}: {}; its last records will be read again", id, error.what()));
    return false;
  }
}

void OutputCommitter::run_transaction(GroupConsumer& member, const TopicPartition& id,
                                      std::span<const Step> steps, Offset next) {
  Place& place = *destinations_[steps.front().destination].place;
  const std::string name = transactional_id(place, member, id);
  if (!place.holds_source) member.make_durable_below(id, next);
  try {
    place.transactions->begin(name);
    write(steps);
    if (place.holds_source) return member.commit_within(*place.transactions, id, next);
    const PositionChange position{
        name, StoredPosition{claims_.at(id).token, steps.back().next, steps.back().fingerprint}.encode()};
    place.positions->write({&position, 1});
    place.transactions->commit();
  } catch (const Error&) {
    place.transactions->abort();
    throw;
  }
}

void OutputCommitter::write(std::span<const Step> steps) {
  for (const Step& step : steps) {
    BatchSink& sink = *destinations_[step.destination].sink;
    const auto write_step = [&] {
      step.batches.replay([&](int32_t partition, std::span<char> batch) { sink.write(partition, batch); });
    };
    // A sink that gathers holds all batches in memory until the end.
    step.batches.bytes() > 4 * mib ? write_step() : sink.write_together(write_step);
  }
}

}  // namespace klog
