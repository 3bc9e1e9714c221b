#include "libklog/group/committed_offsets.h"

#include <algorithm>

#include "libklog/base/text.h"
#include "libklog/group/group_lock.h"

namespace klog {
namespace {

/// A user who may not look at the group's lock must assume that the group has members.
bool may_have_members(const LogDirectory& directory, std::string_view group) {
  bool has_members = true;
  unless_error(ErrorCode::not_permitted, [&] { has_members = is_group_in_use(directory, group); });
  return has_members;
}

}  // namespace

const std::string& OffsetRules::topic_id(const std::string& topic) {
  if (const auto known = topic_ids_.find(topic); known != topic_ids_.end()) return known->second;
  std::string id = look_up_ ? look_up_(topic) : directory_.find_topic(topic).value_or(Topic()).id;
  return topic_ids_[topic] = std::move(id);
}

bool OffsetRules::is_past_retention(const StoredGroup& group) {
  constexpr int64_t minutes_without_offsets = 10;
  if (group.offsets.empty() && !group.has_state()) return false;
  if (!group.offsets.empty() && !retention_minutes_)
    retention_minutes_ =
        parse_integer<int64_t>(directory_.defaults()["offsets.retention.minutes"]).value_or(-1);
  const int64_t minutes = group.offsets.empty() ? minutes_without_offsets : *retention_minutes_;
  if (minutes < 0) return false;
  const Timestamp limit = wall_clock() - std::chrono::minutes(minutes);
  const auto is_old = [&](const GroupOffsets::value_type& entry) { return entry.second.commit_time < limit; };
  return group.state_time() < limit && std::ranges::all_of(group.offsets, is_old);
}

std::optional<StoredGroup> OffsetRules::valid_part(std::string_view name, StoredGroup group) {
  std::erase_if(group.offsets, [&](const GroupOffsets::value_type& entry) {
    const auto& [id, commit] = entry;
    return !commit.topic_id.empty() && commit.topic_id != topic_id(id.topic);
  });
  const bool is_gone = group.offsets.empty()
                           ? !group.has_state()
                           : is_past_retention(group) && !may_have_members(directory_, name);
  return is_gone ? std::nullopt : std::optional(std::move(group));
}

GroupOffsets read_group_offsets(const LogDirectory& directory, std::string_view group) {
  StoredGroups groups = read_groups(directory, group);
  return groups.empty() ? GroupOffsets() : std::move(groups.begin()->second.offsets);
}

StoredGroups read_groups(const LogDirectory& directory, std::optional<std::string_view> only) {
  OffsetRules rules(directory);
  StoredGroups groups;
  for (auto& [name, stored] : replay_offsets(directory, only)) {
    if (auto valid = rules.valid_part(name, std::move(stored))) groups.emplace(name, std::move(*valid));
  }
  return groups;
}

}  // namespace klog
