#include "libklog/replication/copy/promotion.h"

#include <set>

#include "libklog/client/local/local_target.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/group/group_lock.h"
#include "libklog/group/offsets_sync.h"
#include "libklog/replication/erasure/erasure_file.h"
#include "libklog/replication/erasure/partition_erasure.h"
#include "libklog/replication/fetcher/replicate_lock.h"
#include "libklog/storage/partition/epoch_history.h"
#include "libklog/storage/replica/fresh_copy.h"
#include "libklog/storage/replica/role.h"
#include "libklog/storage/topic/topic_editor.h"

namespace klog {
namespace {

using Ends = std::map<TopicPartition, Offset>;

/// Takes back the commits that lie beyond the copy's end. Once the copy takes writes, such a commit would
/// skip records that its group has never seen.
void clamp_groups(const LogDirectory& directory, const Ends& ends, const Notify& notify,
                  Promotion& promotion) {
  for (const auto& [name, group] : read_groups(directory)) {
    GroupOffsets clamped;
    for (const auto& [id, commit] : group.offsets) {
      const auto end = ends.find(id);
      if (end == ends.end() || commit.offset <= end->second) continue;
      clamped[id] = commit;
      clamped[id].offset = end->second;
      clamped[id].leader_epoch = LeaderEpoch(-1);
      promotion.offsets.push_back({name, id, commit.offset, end->second});
    }
    if (clamped.empty()) continue;
    OffsetStore store(directory, name, notify);
    const GroupLock lock = GroupLock::exclusive(store);
    store.commit(clamped);
    store.sync();
  }
  sync_all_offsets(directory, notify);
}

/// Only the roles of its partitions show that a topic of klog 0.1.0 is a copy. Its file must say so before
/// they change, or its source's retention would apply from then on.
void record_as_copies(const LogDirectory& directory, const Ends& ends, const Notify& notify) {
  std::set<std::string> names;
  for (const auto& [id, end] : ends) names.insert(id.topic);
  TopicEditor editor(directory, notify);
  for (const std::string& name : names) {
    if (const Topic topic = directory.topic(name); topic.copied) editor.adopt(topic);
  }
}

/// Returns how many transactions were open. Each marker raises its producer's epoch, so a producer that finds
/// the promoted copy cannot go on as if its transaction were whole.
int64_t abort_open_transactions(PartitionWriter& writer, LeaderEpoch epoch) {
  PartitionWriter::WriteGuard guard = writer.lock_for_write();
  const std::vector<OpenTransaction> open = guard.transactions().open();
  for (const OpenTransaction& transaction : open) {
    const auto raised = static_cast<int16_t>(std::min<int>(transaction.epoch + 1, INT16_MAX));
    std::string marker = encode_marker({transaction.producer_id, raised, ControlType::abort}, wall_clock());
    BatchEditor(marker).set_base_offset(guard.next_offset());
    BatchEditor(marker).set_leader_epoch(epoch);
    guard.copy(marker);
  }
  return std::ssize(open);
}

PartitionWriter open_as_follower(const LogDirectory& directory, const PartitionDirectory& partition,
                                 const WriteClaim& claim, const Notify& notify) {
  const PartitionState state = partition.state();
  PartitionWriter writer(PartitionAccess(partition, claim, notify),
                         directory.settings_of(directory.topic(partition.id().topic)));
  writer.follow_under({state.topic_id, state.leader_epoch});
  return writer;
}

/// Merges a fresh copy that is whole, as it has the newest records, and discards one that is not.
void settle_fresh_copy(const LogDirectory& directory, const PartitionDirectory& partition,
                       const WriteClaim& claim, const Notify& notify) {
  const PartitionState state = partition.state();
  merge_fresh_copy({partition,
                    claim,
                    {state.topic_id, state.leader_epoch},
                    directory.settings_of(directory.topic(partition.id().topic)),
                    notify,
                    /*keeps_old=*/true});
  discard_partial_fresh_copy(partition);
}

/// No klog-replicate will finish these erasures any more. A failover must not wait for what keeps one from
/// being carried out, such as a lack of room, so that is only told.
void settle_erasures(const LogDirectory& directory, const PartitionDirectory& partition, Offset end,
                     const Notify& notify) {
  // A damaged list erases nothing, so it needs no limit.
  unless_error(ErrorCode::damaged, [&] { limit_erasures(partition, end, notify); });
  std::vector<std::string> places;
  try {
    if (pending_erasures(partition).empty()) return;
    const TopicSettings settings = directory.settings_of(directory.topic(partition.id().topic));
    places = erase_in_background(partition, settings, notify, /*stop=*/{});
  } catch (const Error& error) {
    places.emplace_back(error.what());
  }
  for (const std::string& place : places)
    notify(fmt::format("{}: an erasure of its source is not finished: {}", partition.id(), place));
}

/// The role changes last, so that a partition that takes writes has nothing left to be done.
Promotion::Promoted promote_partition(const LogDirectory& directory, const PartitionDirectory& partition,
                                      const WriteClaim& claim, const Notify& notify) {
  const PartitionState state = partition.state();
  const LeaderEpoch epoch = std::max(state.leader_epoch, read_epoch_history(partition).last_epoch()) + 1;
  PartitionWriter writer = open_as_follower(directory, partition, claim, notify);
  const int64_t aborted = abort_open_transactions(writer, epoch);
  const Offset end = writer.sync_all();
  assign_role(partition, claim, {state.topic_id, Role::leader, epoch}, notify);
  return {partition.id(), epoch, end, aborted};
}

}  // namespace

Promotion promote(FileSystem& fs, const Target& target, const Notify& notify) {
  const LocalTarget local(fs, target);
  const LogDirectory& directory = local.directory();
  if (directory.is_cluster_node())
    fail(ErrorCode::not_permitted,
         "{} is a cluster's node, whose leaders are elected; see klog-cluster elect", directory.path());
  std::vector<PartitionDirectory> copies = local.partitions();
  std::erase_if(copies,
                [](const PartitionDirectory& partition) { return partition.state().role != Role::follower; });
  if (copies.empty())
    fail(ErrorCode::not_found, "{} holds no copy, so there is nothing to promote", target.path);

  const WriteClaim claim(fs, directory.path());
  ReplicateLock lock(directory, target.selects_all() ? LockMode::exclusive : LockMode::shared);
  Ends ends;
  for (const PartitionDirectory& partition : copies) {
    lock.add_topic(partition.id().topic);
    settle_fresh_copy(directory, partition, claim, notify);
    ends[partition.id()] = open_as_follower(directory, partition, claim, notify).sync_all();
    settle_erasures(directory, partition, ends[partition.id()], notify);
  }
  record_as_copies(directory, ends, notify);
  Promotion promotion;
  clamp_groups(directory, ends, notify, promotion);
  for (const PartitionDirectory& partition : copies)
    promotion.partitions.push_back(promote_partition(directory, partition, claim, notify));
  return promotion;
}

}  // namespace klog
