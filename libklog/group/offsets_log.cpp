#include "libklog/group/offsets_log.h"

#include "libklog/format/control_record.h"
#include "libklog/storage/partition/writer_verdicts.h"

namespace klog {
namespace {

Commit commit_in(const Record& record) {
  Commit commit{OffsetCommit::decode(*record.value)};
  record.headers.for_each([&](const Header& header) {
    if (header.key == topic_id_header) commit.topic_id = header.value.value_or("");
  });
  return commit;
}

/// What a node of a std::map and its allocation take beside the element.
constexpr int64_t node_bytes = 48;

int64_t bytes_of(const GroupOffsets::value_type& entry) {
  const auto& [id, commit] = entry;
  return node_bytes + int64_t{sizeof entry} + std::ssize(id.topic) + std::ssize(commit.metadata) +
         std::ssize(commit.topic_id);
}

int64_t bytes_of(const std::optional<GroupMetadata>& metadata) {
  if (!metadata) return 0;
  size_t bytes = 0;
  for (const GroupMember& member : metadata->members) {
    bytes += sizeof member + member.id.size() + member.client_id.size() + member.subscription.size() +
             member.assignment.size();
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace

int32_t count_of_homes(const Topic& offsets) {
  const bool is_whole = offsets.partition_count() == std::ssize(offsets.partitions);
  return is_whole ? offsets.partition_count() : std::max(offsets.partition_count(), offsets_partition_count);
}

PartitionDirectory home_of_group(const LogDirectory& directory, const Topic& offsets,
                                 std::string_view group) {
  return directory.partition({offsets.name, offsets_partition_of(group, count_of_homes(offsets))});
}

/// Keeps a group only while it has records.
template <typename Change>
void OffsetsReplay::change_group(const std::string& name, Change change) {
  const auto [place, is_new] = groups_.try_emplace(name);
  change(place->second);
  const int64_t group_bytes = node_bytes + int64_t{sizeof *place} + std::ssize(name);
  if (is_new) bytes_ += group_bytes;
  if (place->second.offsets.empty() && !place->second.has_state()) {
    bytes_ -= group_bytes;
    groups_.erase(place);
  }
}

void OffsetsReplay::add(const FetchedBatch& fetched) {
  const Batch& batch = fetched.batch;
  if (batch.is_control() && !batch.is_transactional()) return;
  decoder_.open(batch);
  Record record;
  if (batch.is_control()) {
    // Compaction empties a marker once the records of its transaction are gone.
    return end_transaction(batch.producer().id,
                           !decoder_.next(record) || control_type(record) == ControlType::commit);
  }
  while (decoder_.next(record)) {
    if (record.offset >= fetched.from && record.key) add(batch, record);
  }
}

void OffsetsReplay::add(const Batch& batch, const Record& record) {
  Key key;
  OffsetsTopicKey decoded = decode_offsets_topic_key(*record.key);
  if (auto* commit = std::get_if<OffsetCommitKey>(&decoded)) {
    key = {std::move(commit->group), std::move(commit->partition)};
  } else if (auto* metadata = std::get_if<GroupMetadataKey>(&decoded)) {
    key.first = std::move(metadata->group);
  } else {
    const auto* consumer = std::get_if<ConsumerGroupKey>(&decoded);
    if (consumer == nullptr || (only_ && consumer->group != *only_)) return;
    return change_group(consumer->group,
                        [&](StoredGroup& group) { bytes_ += group.consumer.replay(*consumer, record); });
  }
  if (only_ && key.first != *only_) return;

  Value value{record.offset};
  const auto error = error_from([&] {
    if (record.value && key.second) value.commit = commit_in(record);
    if (record.value && !key.second) value.metadata = GroupMetadata::decode(*record.value);
  });
  if (error) {
    unreadable_.emplace(key.first, *error);
  } else if (batch.is_transactional()) {
    open_transactions_[batch.producer().id][key] = std::move(value);
  } else {
    apply(key, std::move(value));
  }
}

std::vector<int64_t> OffsetsReplay::producers_in_transaction() const {
  std::vector<int64_t> producers;
  for (const auto& [producer_id, pending] : open_transactions_) producers.push_back(producer_id);
  return producers;
}

std::vector<TopicPartition> OffsetsReplay::pending_partitions(const std::string& group) const {
  std::vector<TopicPartition> partitions;
  for (const auto& [producer_id, pending] : open_transactions_) {
    auto entry = pending.upper_bound({group, std::nullopt});
    for (; entry != pending.end() && entry->first.first == group; ++entry)
      partitions.push_back(entry->first.second.value());
  }
  return partitions;
}

void OffsetsReplay::end_transaction(int64_t producer_id, bool commits) {
  auto ended = open_transactions_.extract(producer_id);
  if (!ended || !commits) return;
  for (auto& [key, value] : ended.mapped()) apply(key, std::move(value));
}

void OffsetsReplay::apply(const Key& key, Value value) {
  // The later record of a key wins, whenever the transaction of the earlier one ends.
  for (auto& [producer_id, pending] : open_transactions_) {
    const auto earlier = pending.find(key);
    if (earlier != pending.end() && earlier->second.logged_at < value.logged_at) pending.erase(earlier);
  }

  change_group(key.first, [&](StoredGroup& group) {
    const std::optional<TopicPartition>& partition = key.second;
    if (!partition) {
      bytes_ += bytes_of(value.metadata) - bytes_of(group.metadata);
      group.metadata = std::move(value.metadata);
      return;
    }
    if (const auto old = group.offsets.find(*partition); old != group.offsets.end()) {
      bytes_ -= bytes_of(*old);
      group.offsets.erase(old);
    }
    if (value.commit) bytes_ += bytes_of(*group.offsets.emplace(*partition, std::move(*value.commit)).first);
  });
}

void replay_offsets(const PartitionDirectory& partition, std::optional<std::string_view> only,
                    StoredGroups& groups) {
  PartitionReader reader(partition);
  OffsetsReplay replay(only, std::move(groups));
  const auto read_on = [&] {
    while (const auto fetched = reader.next()) {
      auto error = error_from([&] { replay.add(*fetched); });
      if (!replay.unreadable().empty()) error = replay.unreadable().begin()->second;
      if (error) throw Error(error->code(), reader.as_damage(fetched->batch, error->what()).describe());
    }
  };
  read_on();
  if (WriterVerdicts verdicts; verdicts.judge(partition, replay.producers_in_transaction())) {
    read_on();
    for (const int64_t producer_id : replay.producers_in_transaction()) {
      if (verdicts.of(producer_id) == ControlType::commit)
        replay.end_transaction(producer_id, /*commits=*/true);
    }
  }
  groups = std::move(replay).take_groups();
}

StoredGroups replay_offsets(const LogDirectory& directory, std::optional<std::string_view> only) {
  StoredGroups groups;
  const auto topic = directory.find_topic(offsets_topic);
  if (!topic) return groups;
  // A broker's directory does not tell how many partitions the topic has elsewhere, so a group may be in any.
  if (only && topic->has_policy) {
    replay_offsets(home_of_group(directory, *topic, *only), only, groups);
    return groups;
  }
  for (const int32_t number : topic->partitions)
    replay_offsets(directory.partition({topic->name, number}), only, groups);
  return groups;
}

}  // namespace klog
