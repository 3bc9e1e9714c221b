#include "libklog/replication/copy/commit_copier.h"

#include <set>

#include "libklog/group/committed_offsets.h"
#include "libklog/group/group_lock.h"
#include "libklog/storage/partition/durability.h"
#include "libklog/storage/partition/log_bounds.h"

namespace klog {
namespace {

bool includes_commits(const GroupOffsets& all, const GroupOffsets& some) {
  return std::ranges::all_of(some, [&](const GroupOffsets::value_type& entry) {
    const auto found = all.find(entry.first);
    return found != all.end() && found->second.offset == entry.second.offset &&
           found->second.metadata == entry.second.metadata;
  });
}

}  // namespace

bool CommitCopier::store(const CommitsByGroup& sources,
                         const std::function<bool(const TopicPartition&)>& is_copied,
                         const std::function<void(const Error&)>& failed) {
  std::erase_if(stored_, [&](const auto& entry) { return !sources.contains(entry.first); });
  bool is_finished = true;
  std::set<ErrorCode> reported;
  // A group that has members is refused by name. Any other fault is the offsets log's, and hits many groups.
  const auto report = [&](const Error& error) {
    is_finished = false;
    if (error.code() == ErrorCode::busy || reported.insert(error.code()).second) failed(error);
  };
  std::map<TopicPartition, Offset> ends;
  const auto end_of = [&](const TopicPartition& id) {
    if (!ends.contains(id)) ends.emplace(id, find_log_end(directory_.partition(id)).offset);
    return ends.at(id);
  };
  std::optional<Topic> offsets;
  std::map<TopicPartition, CommitsByGroup> by_home;
  for (const auto& [name, committed] : sources) {
    const GroupOffsets& stored = stored_[name];
    if (includes_commits(stored, committed)) continue;
    try {
      GroupOffsets wanted;
      for (const auto& [id, commit] : committed) {
        if (!is_copied(id)) continue;
        const Offset offset = std::min(commit.offset, end_of(id));
        is_finished = is_finished && offset == commit.offset;
        wanted[id] = {
            {offset, offset == commit.offset ? commit.leader_epoch : LeaderEpoch(-1), commit.metadata}};
      }
      if (includes_commits(stored, wanted)) continue;
      if (!offsets) offsets = find_or_create_offsets_topic(directory_, notify_);
      by_home[home_of_group(directory_, *offsets, name).id()][name] = std::move(wanted);
    } catch (const Error& error) {
      report(error);
    }
  }
  for (auto& entry : by_home) {
    const PartitionDirectory home = directory_.partition(entry.first);
    if (const auto error = error_from([&] { store_at_home(home, std::move(entry.second), report); }))
      report(*error);
  }
  return is_finished;
}

/// Reads and syncs the partition once for all its groups. It makes none of the files of a group's local
/// members, so any name that Kafka takes will do.
void CommitCopier::store_at_home(const PartitionDirectory& home, CommitsByGroup wanted,
                                 const std::function<void(const Error&)>& failed) {
  StoredGroups present;
  const bool is_read = best_effort("each group is read by itself, and meets the fault if it is its own",
                                   [&] { replay_offsets(home, std::nullopt, present); });
  OffsetRules rules(directory_);
  CommitsByGroup written;
  for (auto& [name, offsets] : wanted) {
    try {
      const StoredGroup group = is_read ? present[name] : replay_offsets(directory_, name)[name];
      if (includes_commits(rules.valid_part(name, group).value_or(StoredGroup()).offsets, offsets)) {
        stored_[name] = std::move(offsets);
        continue;
      }
      OffsetStore store(directory_, name, notify_);
      GroupLockFile locks(store.home());
      const FileLock lock = locks.exclusive(name);
      if (group.has_state() || rules.is_past_retention(group)) store.take_over();
      for (auto& [id, commit] : offsets) commit.topic_id = rules.topic_id(id.topic);
      store.commit(offsets);
      written[name] = std::move(offsets);
    } catch (const Error& error) {
      failed(error);
    }
  }
  if (written.empty()) return;
  if (!make_durable_below(find_log_end(home).offset, home, WriteClaim(directory_.fs(), directory_.path()),
                          notify_))
    fail(ErrorCode::damaged, "{} has lost commits that were just copied", home.directory());
  for (auto& [name, offsets] : written) stored_[name] = std::move(offsets);
}

}  // namespace klog
