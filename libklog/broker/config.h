#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "libklog/broker/groups/group_limits.h"
#include "libklog/format/properties.h"
#include "libklog/net/server/server.h"

namespace klog {

struct BrokerConfig {
  int32_t node_id = 0;
  bool creates_topics = true;  ///< On first use.
  int64_t max_fetch_bytes = 8 * mib;
  int64_t max_partitions = 200'000;  ///< Beyond it, clients can create none.
  GroupLimits groups = {};
  ServerLimits server = {};
  /// By the names of topic settings. They are stored as the log directory's defaults, so local tools obey
  /// them too.
  Properties topic_defaults = {};

  /// Takes one setting by its name on a Kafka broker. Returns false for a name that klog has no use for.
  /// A bad value is an ErrorCode::invalid_argument.
  bool set(std::string_view name, std::string_view value);

  /// All but the topic defaults, as DescribeConfigs shows them.
  Properties describe() const;
};

}  // namespace klog
