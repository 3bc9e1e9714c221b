#pragma once

#include <string_view>

#include "libklog/broker/access/security_config.h"
#include "libklog/broker/handlers/settings.h"
#include "libklog/broker/handlers/topic_rules.h"
#include "libklog/coordinator/groups/group_limits.h"
#include "libklog/coordinator/transactions/transaction_limits.h"
#include "libklog/format/properties.h"
#include "libklog/metadata/cluster/member_options.h"
#include "libklog/net/server/server.h"
#include "libklog/replication/manager/local_node.h"
#include "libklog/replication/partition/fetch_session_cache.h"
#include "libklog/storage/serve_lock.h"

namespace klog {

/// The settings that only a node of a cluster acts on.
struct ClusterConfig : ReplicaOptions {
  MemberOptions member = {};
};

/// All of a server's settings. The Broker hands each part its own.
struct BrokerConfig {
  int32_t node_id = 0;
  TopicPolicy topics = {};
  int64_t max_fetch_bytes = 8 * mib;
  FetchSessionLimits fetch_sessions = {};
  GroupLimits groups = {};
  TransactionLimits transactions = {};
  ServerLimits server = {};
  ClusterConfig cluster = {};
  SecurityConfig security = {};  ///< Read by SecurityConfig::take_from(), and never shown to clients.
  /// The defaults of topics, by the names of topic settings. They are stored as the log directory's defaults,
  /// so local tools obey them too.
  Properties topic_defaults = {};
  ServerMaintenance maintenance = ServerMaintenance::what_was_set;
  Duration maintenance_interval = {};  ///< Counts only with ServerMaintenance::everything.
  bool watches_files = true;           ///< A simulation does without the thread that watches directories.

  bool is_in_cluster() const { return !cluster.member.zookeeper.hosts.empty(); }

  /// Takes one setting by its name on a Kafka broker. Returns false for a name that klog has no use for.
  /// A bad value is an ErrorCode::invalid_argument.
  bool set(std::string_view name, std::string_view value);

  /// The names that set() takes, and the settings of security.
  static std::vector<std::string> names();

  /// The settings other than the topic defaults, as DescribeConfigs shows them for a server with this log
  /// directory and these listeners.
  DescribedSettings describe(const std::string& directory, const std::vector<Endpoint>& bound,
                             const std::vector<Endpoint>& advertised) const;
};

}  // namespace klog
