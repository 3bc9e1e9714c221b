#include "libklog/client/group_admin.h"
#include "libklog/client/local/local_cursor.h"
#include "libklog/client/progress_memo.h"
#include "libklog/client/remote/remote.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/group/group_lock.h"
#include "libklog/group/group_name.h"
#include "libklog/protocol/wire.h"

namespace klog {
namespace {

struct KnownGroup {
  GroupOffsets offsets;
  std::optional<std::vector<Member>> members;  ///< Nothing if we may not see them.
};

using KnownGroups = std::map<std::string, KnownGroup>;

/// klog-serve holds the lock of each group that has members there.
bool is_served(const LogDirectory& directory, std::string_view group) {
  bool is_held = false;
  unless_error(ErrorCode::not_permitted, [&] { is_held = is_group_in_use(directory, group); });
  return is_held;
}

std::vector<Member> members_in(const GroupMetadata& metadata) {
  std::vector<Member> members;
  for (const GroupMember& member : metadata.members) {
    members.push_back({.id = member.id});
    if (metadata.protocol_type != consumer_protocol_type || member.assignment.empty()) continue;
    // A client has made these bytes, and one group's nonsense should not hide the others.
    unless_error(ErrorCode::damaged, [&] {
      for (TopicPartition& id : decode_consumer_assignment(member.assignment))
        members.back().owned.insert(std::move(id));
    });
    members.back().wanted = members.back().owned;
  }
  return members;
}

/// The records name topics by their ids, so it looks among the topics that each member subscribes to.
std::vector<Member> members_in(const StoredConsumerGroup& group, OffsetRules& topics) {
  std::vector<Member> members;
  for (const auto& [id, stored] : group.members) {
    members.push_back({.id = id});
    if (!stored.current) continue;
    std::map<RawTopicId, std::string> names;
    for (const std::string& name : group.topics_of(stored)) {
      names[Uuid::stand_in_for(name).bytes] = name;
      names[Uuid::parse(topics.topic_id(name)).bytes] = name;
    }
    for (const PartitionById& one : stored.current->assigned) {
      if (names.contains(one.topic)) members.back().owned.insert({names.at(one.topic), one.partition});
    }
    members.back().wanted = members.back().owned;
  }
  return members;
}

class LocalGroupAdmin final : public GroupAdmin {
 public:
  LocalGroupAdmin(FileSystem& fs, Target target, Notify notify)
      : directory_(fs, target.log_directory), target_(std::move(target)), notify_(std::move(notify)) {}

  std::vector<std::string> names() override {
    std::vector<std::string> names;
    for (const auto& [name, group] : known_groups()) names.push_back(name);
    return names;
  }

  std::vector<GroupDescription> describe_all() override {
    std::vector<GroupDescription> descriptions;
    ProgressMemo memo;
    for (const auto& [name, group] : known_groups())
      descriptions.push_back(description_of(name, group, memo));
    return descriptions;
  }

  GroupDescription describe(const std::string& group) override {
    ProgressMemo memo;
    return description_of(group, known_group(group), memo);
  }

  Positions committed(const std::string& group) override {
    check_group_name(group);
    Positions positions;
    for (const auto& [id, commit] : read_group_offsets(directory_, group)) {
      if (target_.selects(id) && commit.offset != no_commit) positions[id] = commit.offset;
    }
    return positions;
  }

  void alter_with_metadata(const std::string& group, const Plan& plan, const Metadata& metadata) override {
    plan(committed(group));  // A plan that fails should do so before anything is created.
    OffsetStore store(directory_, group, notify_);
    const GroupLock lock = GroupLock::exclusive(store);
    store.take_over();
    GroupOffsets offsets;
    for (const auto& [id, offset] : plan(committed(group)))
      offsets[id] = {{.offset = offset, .metadata = metadata.contains(id) ? metadata.at(id) : ""}};
    bind_to_topics(directory_, offsets);
    store.commit(offsets);
    store.sync();
  }

  void remove(const std::string& group) override {
    known_group(group);
    OffsetStore store(directory_, group, notify_);
    const GroupLock lock = GroupLock::exclusive(store);
    target_.selects_all() ? store.forget()
                          : store.forget([&](const TopicPartition& id) { return target_.selects(id); });
    store.sync();
  }

 private:
  /// The groups that read the target.
  KnownGroups known_groups(std::optional<std::string_view> only = {}) const {
    KnownGroups groups;
    // A coordinator's record stays when its broker stops, and means something only while that runs.
    const bool kafka_runs = is_kafka_running(directory_.fs(), directory_.path());
    OffsetRules topics(directory_);
    for (auto& [name, stored] : read_groups(directory_, only)) {
      std::vector<Member> members;
      if (stored.has_members() && (kafka_runs || is_served(directory_, name)))
        members = stored.metadata ? members_in(*stored.metadata) : members_in(stored.consumer, topics);
      groups[name] = {std::move(stored.offsets), std::move(members)};
    }
    const bool sees_members = unless_error(ErrorCode::not_permitted, [&] {
      if (!only) {
        for (Roster& roster : live_rosters(directory_))
          groups[roster.group].members = std::move(roster.members);
      } else if (std::vector<Member> members = live_members(directory_, *only); !members.empty()) {
        groups[std::string(*only)].members = std::move(members);
      }
    });
    for (auto& [name, group] : groups) {
      if (!sees_members && !kafka_runs) group.members.reset();
    }
    std::erase_if(groups, [&](const auto& entry) {
      return !target_.selects_all() && partitions_of(entry.second).empty();
    });
    return groups;
  }

  KnownGroup known_group(const std::string& group) {
    check_group_name(group);
    if (KnownGroups found = known_groups(group); !found.empty()) return std::move(found.begin()->second);
    fail_no_group(group, target_, names());
  }

  /// The target's partitions that the group has committed or is reading.
  Partitions partitions_of(const KnownGroup& group) const {
    Partitions partitions;
    for (const auto& [id, commit] : group.offsets) partitions.insert(id);
    for (const Member& member : group.members.value_or(std::vector<Member>()))
      partitions.insert(member.wanted.begin(), member.wanted.end());
    std::erase_if(partitions, [&](const TopicPartition& id) { return !target_.selects(id); });
    return partitions;
  }

  GroupDescription description_of(const std::string& name, const KnownGroup& group,
                                  ProgressMemo& memo) const {
    std::map<TopicPartition, GroupProgress> rows;
    std::set<std::string> topics;
    for (const TopicPartition& id : partitions_of(group)) {
      rows[id] = {id};
      if (const auto commit = group.offsets.find(id);
          commit != group.offsets.end() && commit->second.offset != no_commit)
        rows[id].committed = commit->second.offset;
      topics.insert(id.topic);
    }
    for (const std::string& topic : topics) {
      for (const int32_t number : directory_.find_topic(topic).value_or(Topic()).partitions) {
        const TopicPartition id{topic, number};
        if (!target_.selects(id)) continue;
        memo.fill_in(rows.try_emplace(id, GroupProgress{id}).first->second,
                     [&](GroupProgress& row) { measure(row); });
      }
    }
    GroupDescription description{name};
    if (group.members) description.members = group.members->size();
    for (const Member& member : group.members ? std::span(*group.members) : std::span<const Member>()) {
      for (const TopicPartition& id : member.owned) {
        if (const auto row = rows.find(id); row != rows.end()) row->second.member = member.id;
      }
    }
    for (auto& [id, row] : rows) description.partitions.push_back(std::move(row));
    return description;
  }

  void measure(GroupProgress& row) const {
    const PartitionDirectory partition = directory_.partition(row.id);
    const Offset start = find_log_start(partition);
    const LogEnd end = find_log_end(partition);
    row.is_damaged = end.damaged;
    if (row.is_damaged)
      return notify_(fmt::format("{}: damage hides the end; run klog-check", partition.directory()));
    if (row.committed > end.offset && partition.state().role == Role::follower) {
      row.log = OffsetRange{start, std::max(start, end.offset)};
      return;  // The group is ahead of this replica, and only the leader knows its lag.
    }
    LocalCursor cursor(partition, {}, /*may_vanish=*/false);
    row.measure({start, std::max(start, end.offset)}, cursor);
  }

  LogDirectory directory_;
  Target target_;
  Notify notify_;
};

}  // namespace

std::unique_ptr<GroupAdmin> make_group_admin(FileSystem& fs, const Target& target, const Notify& notify) {
  target.check_fit_for_groups();
  if (target.cluster) return make_remote_group_admin(target);
  return std::make_unique<LocalGroupAdmin>(fs, target, notify);
}

}  // namespace klog
