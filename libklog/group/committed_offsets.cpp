#include "libklog/group/committed_offsets.h"

#include "libklog/base/text.h"
#include "libklog/group/group_lock.h"

namespace klog {
namespace {

void drop_offsets_of_deleted_topics(TopicIds ids, StoredGroups& groups) {
  const auto is_dead = [&](const GroupOffsets::value_type& entry) {
    const auto& [id, commit] = entry;
    return !commit.topic_id.empty() && commit.topic_id != ids.of(id.topic);
  };
  for (auto& [name, group] : groups) std::erase_if(group.offsets, is_dead);
}

/// To someone who may not see a group's members, it may have some.
bool may_have_members(const LogDirectory& directory, std::string_view group) {
  bool has_members = true;
  unless_error(ErrorCode::not_permitted, [&] { has_members = is_group_in_use(directory, group); });
  return has_members;
}

}  // namespace

const std::string& TopicIds::of(const std::string& topic) {
  if (const auto known = ids_.find(topic); known != ids_.end()) return known->second;
  const std::string id = directory_.find_topic(topic).value_or(Topic()).id;
  if (check_) check_(topic, id);
  return ids_[topic] = id;
}

GroupOffsets read_group_offsets(const LogDirectory& directory, std::string_view group,
                                const TopicIdCheck& check) {
  StoredGroups groups = read_groups(directory, group, check);
  return groups.empty() ? GroupOffsets() : std::move(groups.begin()->second.offsets);
}

StoredGroups read_groups(const LogDirectory& directory, std::optional<std::string_view> only,
                         const TopicIdCheck& check) {
  StoredGroups groups = replay_offsets(directory, only);
  drop_offsets_of_deleted_topics(TopicIds(directory, check), groups);
  std::erase_if(groups, [&](const StoredGroups::value_type& entry) {
    const auto& [name, group] = entry;
    if (group.offsets.empty()) return !group.metadata;
    return is_past_retention(directory, group) && !may_have_members(directory, name);
  });
  return groups;
}

bool is_past_retention(const LogDirectory& directory, const StoredGroup& group) {
  constexpr int64_t minutes_without_offsets = 10;
  if (group.offsets.empty() && !group.metadata) return false;
  const int64_t minutes =
      group.offsets.empty()
          ? minutes_without_offsets
          : parse_integer<int64_t>(directory.defaults()["offsets.retention.minutes"]).value_or(-1);
  Timestamp last_heard = group.metadata ? group.metadata->state_time : no_timestamp;
  for (const auto& [id, commit] : group.offsets) last_heard = std::max(last_heard, commit.commit_time);
  return minutes >= 0 && last_heard < wall_clock() - std::chrono::minutes(minutes);
}

}  // namespace klog
