#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libklog/client/group_consumer.h"
#include "libklog/client/target.h"

namespace klog {

/// How far a group has come in one partition. What is not known is left out.
struct GroupProgress {
  TopicPartition id;
  /// As a client has stored it, so the offset may lie outside the log.
  std::optional<Offset> committed = {};
  std::optional<OffsetRange> log = {};
  std::optional<int64_t> lag = {};  ///< The number of offsets that are still to be read.
  /// The number of offsets that were deleted before the group came to them.
  std::optional<int64_t> lost = {};
  std::optional<std::string> member = {};
  bool is_damaged = false;                      ///< Damage hides the end of the log.
  std::optional<std::string> why_offline = {};  ///< Set if no leader answers, so that `log` is not known.

  /// Sets `log`, and computes `lag` and `lost` from it and `committed`. Without a commit, or with one that is
  /// negative or beyond the end, the whole log counts as unread. `cursor` must read this partition.
  void measure(OffsetRange its_log, Cursor& cursor);
};

struct GroupDescription {
  std::string name;
  std::optional<size_t> members = {};  ///< The number of members, including any that have no partition.
  /// Every partition that the target selects, of each topic that the group reads, sorted.
  std::vector<GroupProgress> partitions = {};
};

/// Lists, describes and changes the groups that read one target. Changing a group while it has members is an
/// ErrorCode::busy.
class GroupAdmin {
 public:
  /// Takes the group's offsets in the target, and returns the offsets to change.
  using Plan = std::function<Positions(const Positions& committed)>;
  using Metadata = std::map<TopicPartition, std::string>;

  virtual ~GroupAdmin() = default;

  /// Lists the groups, sorted.
  virtual std::vector<std::string> names() = 0;
  virtual std::vector<GroupDescription> describe_all() = 0;
  /// A group that is not known is an ErrorCode::not_found.
  virtual GroupDescription describe(const std::string& group) = 0;
  /// The group's offsets in the target. An unknown group has none.
  virtual Positions committed(const std::string& group) = 0;

  /// Durably stores all offsets that `plan` returns, or none of them.
  void alter(const std::string& group, const Plan& plan) { alter_with_metadata(group, plan, {}); }
  /// Like alter(). The commit of a partition that `metadata` lists carries that text.
  virtual void alter_with_metadata(const std::string& group, const Plan& plan, const Metadata& metadata) = 0;
  /// Deletes the group's offsets in the target. If there are none, it is an ErrorCode::not_found.
  virtual void remove(const std::string& group) = 0;
};

/// Throws the ErrorCode::not_found for an unknown group, and suggests the nearest name among `others`.
[[noreturn]] void fail_no_group(const std::string& group, const Target& target,
                                const std::vector<std::string>& others);

std::unique_ptr<GroupAdmin> make_group_admin(FileSystem& fs, const Target& target, const Notify& notify);

}  // namespace klog
