#pragma once

#include <optional>
#include <string_view>

#include "libklog/group/offsets_log.h"

// The committed offsets that count: not those of a topic that has been deleted, nor those of a group that has
// expired. Reading them takes no lock and writes nothing, so it works in a running broker's directory too.

namespace klog {

/// Throws if the id that a topic has in the directory is not to be trusted.
using TopicIdCheck = std::function<void(const std::string& topic, const std::string& id)>;

/// Looks each topic's id up once. A missing topic has an empty one.
class TopicIds {
 public:
  explicit TopicIds(const LogDirectory& directory, TopicIdCheck check = {})
      : directory_(directory), check_(std::move(check)) {}

  const std::string& of(const std::string& topic);

 private:
  const LogDirectory& directory_;
  TopicIdCheck check_;
  std::map<std::string, std::string> ids_;
};

/// Empty for a group that is not known.
GroupOffsets read_group_offsets(const LogDirectory& directory, std::string_view group,
                                const TopicIdCheck& check = {});

/// Every group that has offsets or a coordinator's record, or only one of them.
StoredGroups read_groups(const LogDirectory& directory, std::optional<std::string_view> only = {},
                         const TopicIdCheck& check = {});

/// Whether `group` has been quiet for longer than the directory's offsets.retention.minutes, if it has one;
/// or for some minutes, if it has no offsets to lose.
bool is_past_retention(const LogDirectory& directory, const StoredGroup& group);

}  // namespace klog
