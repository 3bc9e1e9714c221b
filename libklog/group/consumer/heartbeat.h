#pragma once

#include "libklog/format/consumer_group_records.h"
#include "libklog/group/classic/events.h"

// The one request of a consumer group's member, and its answer.

namespace klog {

/// The epochs that say what a member is about to do.
namespace member_epoch {
constexpr int32_t joining = 0;
constexpr int32_t leaving = -1;
constexpr int32_t away = -2;  ///< A static member leaves, and will be back within its session.
}  // namespace member_epoch

/// What a member leaves out is as it was.
struct ConsumerHeartbeat {
  Caller caller = {};  ///< Its generation is the member's epoch.
  std::string client_id = {};
  std::string client_host = {};
  std::optional<std::string> rack = {};
  std::optional<int32_t> rebalance_timeout_ms = {};
  std::optional<std::set<std::string>> topics = {};
  std::optional<std::string> pattern = {};  ///< An empty one ends the subscription by pattern.
  std::optional<std::string> assignor = {};
  std::optional<AssignedPartitions> owned = {};

  bool has_profile() const { return rack || rebalance_timeout_ms || topics || pattern || assignor; }
  /// A client says everything again after an error, and is then told its assignment again.
  bool is_full() const { return rebalance_timeout_ms && (topics || pattern) && owned; }
};

struct HeartbeatResult {
  GroupError error = GroupError::none;
  std::optional<std::string> message = {};
  int32_t epoch = 0;
  std::optional<AssignedPartitions> assignment = {};  ///< Left out if the member knows it.
};

}  // namespace klog
