#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libklog/format/offsets_topic.h"

// What goes into a ClassicGroup, and what comes out of it.

namespace klog {

/// The numbers are those of Kafka's protocol.
enum class GroupError : int16_t {
  none = 0,
  not_coordinator = 16,
  illegal_generation = 22,
  inconsistent_protocol = 23,
  unknown_member = 25,
  rebalance_in_progress = 27,
  unsupported_version = 35,
  group_not_found = 69,
  member_id_required = 79,
  group_is_full = 81,
  fenced_instance = 82,
  fenced_member_epoch = 110,
  unreleased_instance = 111,
  stale_member_epoch = 113,
};

/// Stands for a request that waits for its answer. Each gets exactly one.
using Ticket = uint64_t;

/// Who a client says that it is.
struct Caller {
  std::string member_id = {};
  std::optional<std::string> instance_id = {};  ///< A static member's name, which outlives its process.
  int32_t generation = -1;
  /// The version of the request is one that a member of the consumer protocol may use.
  bool knows_member_epochs = false;
};

/// The time to elect a protocol grows with the square of their number.
constexpr size_t max_protocols_of_member = 64;

struct Join {
  Caller caller = {};
  std::string fresh_id = {};  ///< An unused member id, for a caller that has none yet.
  std::string client_id = {};
  std::string client_host = {};
  Duration session_timeout{};
  Duration rebalance_timeout{};
  std::string protocol_type = {};
  std::vector<GroupProtocol> protocols = {};  ///< The preferred one first.
  bool can_fetch_id = true;                   ///< The client understands GroupError::member_id_required.
  bool can_skip_assignment = true;
};

struct JoinResult {
  GroupError error = GroupError::none;
  std::string member_id = {};
  int32_t generation = -1;
  std::optional<std::string> protocol_type = {};
  std::string protocol = {};
  std::string leader = {};
  std::vector<GroupMember> members = {};  ///< Empty unless the caller is the leader.
  bool skip_assignment = false;
};

struct Sync {
  struct Share {
    std::string member_id;
    std::string assignment;
  };

  Caller caller = {};
  std::optional<std::string> protocol_type = {};
  std::optional<std::string> protocol = {};
  std::vector<Share> shares = {};  ///< Ignored unless the caller is the leader.
};

struct SyncResult {
  GroupError error = GroupError::none;
  std::optional<std::string> protocol_type = {};
  std::optional<std::string> protocol = {};
  std::string assignment = {};
};

struct GroupEffects {
  std::vector<std::pair<Ticket, JoinResult>> joined;
  std::vector<std::pair<Ticket, SyncResult>> synced;
  std::optional<GroupMetadata> to_store;  ///< The metadata that a restarted coordinator should find.
  std::vector<std::string> timed_out;     ///< The ids of members that were removed for their silence.
};

}  // namespace klog
