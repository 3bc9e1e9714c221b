#include "libklog/group/offset_store.h"

#include "libklog/base/escape.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/group/group_lock.h"
#include "libklog/group/offsets_sync.h"
#include "libklog/storage/compaction/internal_compaction.h"
#include "libklog/storage/partition/durability.h"
#include "libklog/storage/topic/node_file.h"
#include "libklog/storage/topic/topic_editor.h"
#include "libklog/storage/transaction/dead_writers.h"

namespace klog {

Topic find_or_create_offsets_topic(const LogDirectory& directory, const Notify& notify) {
  refuse_on_cluster_node(directory);
  if (auto topic = directory.find_topic(offsets_topic)) return std::move(*topic);
  TopicEditor editor(directory, notify);
  if (auto topic = directory.find_topic(offsets_topic)) return std::move(*topic);
  return editor.create(offsets_topic, offsets_topic_settings());
}

PartitionDirectory prepare_home_of_group(const LogDirectory& directory, const Topic& offsets,
                                         const std::string& group, const Notify& notify) {
  PartitionDirectory home = home_of_group(directory, offsets, group);
  if (!offsets.has_partition(home.id().partition)) {
    fail(ErrorCode::unsupported, "the offsets of the group {} belong in {}, which another broker has",
         quote(group), home.id());
  }
  if (!directory.fs().exists(home.directory()))
    TopicEditor(directory, notify).complete(offsets, home.id().partition);
  return home;
}

/// The segments are small, because a member replays its group's partition when it starts, and only closed
/// segments are compacted.
TopicChange offsets_topic_settings() {
  return {.partitions = offsets_partition_count,
          .set = {{"cleanup.policy", "compact"}, {"segment.bytes", "256K"}}};
}

OffsetStore::OffsetStore(LogDirectory directory, std::string group, Notify notify)
    : directory_(std::move(directory)),
      group_(std::move(group)),
      notify_(std::move(notify)),
      claim_(directory_.fs(), directory_.path()),
      topic_(find_or_create_offsets_topic(directory_, notify_)),
      home_(prepare_home_of_group(directory_, topic_, group_, notify_)),
      writer_(PartitionAccess(home_, claim_, notify_), directory_.settings_of(topic_)) {
  finish_dead_transactions_in_passing(directory_);
}

StoredGroup OffsetStore::replay() const { return replay_offsets(directory_, group_)[group_]; }

void OffsetStore::commit(const GroupOffsets& offsets, std::optional<int64_t> producer_id) {
  BatchBuilder batch;
  for (const auto& [id, commit] : offsets) {
    if (make_durable_below(id, commit.offset)) add_commit(batch, group_, id, commit);
  }
  append(batch, producer_id);
}

void OffsetStore::append_marker(const TransactionMarker& marker) {
  std::string batch = encode_marker(marker, wall_clock());
  append_sealed(batch);
}

bool OffsetStore::make_durable_below(const TopicPartition& id, Offset offset) {
  return klog::make_durable_below(offset, directory_.partition(id), claim_, notify_);
}

void OffsetStore::forget(const PartitionPredicate& which) { forget(group_, replay(), which); }

void OffsetStore::forget(const std::string& other, const StoredGroup& stored,
                         const PartitionPredicate& which) {
  BatchBuilder batch;
  add_tombstones(batch, other, stored, which);
  append(batch);
}

void OffsetStore::take_over() {
  const StoredGroup stored = replay();
  BatchBuilder batch;
  if (OffsetRules(directory_).is_past_retention(stored)) {
    add_tombstones(batch, group_, stored);
  } else if (stored.metadata && !stored.metadata->members.empty()) {
    GroupMetadata empty;
    empty.protocol_type = stored.metadata->protocol_type;
    empty.generation = stored.metadata->generation + 1;
    add_metadata(batch, group_, std::move(empty));
  } else if (stored.has_members()) {
    add_differences(batch, group_, stored.consumer, stored.consumer.without_members(),
                    stored.consumer.parts());
  }
  append(batch);
}

void OffsetStore::append(BatchBuilder& batch, std::optional<int64_t> producer_id) {
  if (batch.empty()) return;
  ByteBuffer scratch;
  const std::span<char> sealed = batch.finish({}, scratch);
  // As in Kafka, where the coordinator writes such a batch, it has no sequence.
  if (producer_id) make_transactional(sealed, {.id = *producer_id, .epoch = 0});
  append_sealed(sealed);
}

void OffsetStore::append_sealed(std::span<char> batch) {
  {
    PartitionWriter::WriteGuard guard = writer_.lock_for_write();
    const Offset segment = guard.progress().base;
    guard.append(batch);
    if (guard.progress().base == segment || !topic_.has_policy) return;
  }
  run_or_report(notify_, fmt::format("{} is not compacted", home_.directory()), [&] {
    expire_others();
    compact_internal_partition(home_, directory_.settings_of(topic_), notify_);
  });
}

/// The writer that closes a segment does this for all groups of the partition.
void OffsetStore::expire_others() {
  StoredGroups groups;
  replay_offsets(home_, std::nullopt, groups);
  OffsetRules rules(directory_);
  std::erase_if(groups, [&](const auto& entry) {
    return entry.first == group_ || !rules.is_past_retention(entry.second);
  });
  if (groups.empty()) return;

  GroupLockFile lock_file(home_);
  std::map<std::string, FileLock> locks;
  for (const auto& entry : groups)
    unless_error(ErrorCode::busy, [&] { locks.emplace(entry.first, lock_file.exclusive(entry.first)); });
  // Any of them may have committed before its lock was taken.
  groups.clear();
  replay_offsets(home_, std::nullopt, groups);
  for (const auto& [name, lock] : locks) {
    if (!rules.is_past_retention(groups[name])) continue;
    BatchBuilder batch;
    add_tombstones(batch, name, groups[name]);
    ByteBuffer scratch;
    writer_.lock_for_write().append(batch.finish({}, scratch));
  }
}

void bind_to_topics(const LogDirectory& directory, GroupOffsets& offsets) {
  OffsetRules rules(directory);
  for (auto& [id, commit] : offsets) commit.topic_id = rules.topic_id(id.topic);
}

void forget_topic(const LogDirectory& directory, std::string_view topic, const Notify& notify) {
  const auto is_of_topic = [&](const TopicPartition& id) { return id.topic == topic; };
  const StoredGroups groups = replay_offsets(directory);
  const int32_t homes = count_of_homes(directory.find_topic(offsets_topic).value_or(Topic()));
  std::map<int32_t, std::vector<std::string>> readers_by_home;
  for (const auto& [name, group] : groups) {
    if (std::ranges::any_of(group.offsets, is_of_topic, &GroupOffsets::value_type::first))
      readers_by_home[offsets_partition_of(name, std::max(homes, 1))].push_back(name);
  }
  for (const auto& [home, readers] : readers_by_home) {
    OffsetStore store(directory, readers.front(), notify);
    for (const std::string& name : readers) store.forget(name, groups.at(name), is_of_topic);
    store.sync();
  }
  sync_all_offsets(directory, notify);
}

}  // namespace klog
