#pragma once

#include <optional>
#include <string_view>

#include "libklog/group/offsets_log.h"

// The committed offsets that count: not those of a topic that has been deleted, nor those of a group that has
// expired. Reading them takes no lock and writes nothing, so it works in a running broker's directory too.

namespace klog {

/// Looks each topic's id up once. A missing topic has an empty one.
class TopicIds {
 public:
  explicit TopicIds(const LogDirectory& directory) : directory_(directory) {}

  const std::string& of(const std::string& topic);

 private:
  const LogDirectory& directory_;
  std::map<std::string, std::string> ids_;
};

/// Empty for a group that is not known.
GroupOffsets read_group_offsets(const LogDirectory& directory, std::string_view group);

/// Every group that has offsets or a coordinator's record, or only one of them.
StoredGroups read_groups(const LogDirectory& directory, std::optional<std::string_view> only = {});

/// Whether `group` has been quiet for longer than the directory's offsets.retention.minutes, if it has one;
/// or for some minutes, if it has no offsets to lose.
bool is_past_retention(const LogDirectory& directory, const StoredGroup& group);

}  // namespace klog
