#pragma once

#include "libklog/base/units.h"

namespace klog {

struct GroupLimits {
  Duration initial_rebalance_delay{0};
  Duration min_session_timeout{6000};
  Duration max_session_timeout{1'800'000};
  // In the consumer protocol, the server sets these two.
  Duration consumer_session_timeout{45'000};
  Duration consumer_heartbeat_interval{5000};
  int32_t max_members = 10'000;         ///< The members of one group.
  int32_t max_groups = 10'000;          ///< The groups that have members at one time.
  int64_t max_member_bytes = 64 * mib;  ///< The subscriptions and assignments of all groups together.
  /// The memory for the committed offsets of all groups. Those that do not fit are read from the log.
  int64_t max_cached_bytes = 256 * mib;
  int32_t max_offset_metadata_bytes = 4096;
};

}  // namespace klog
