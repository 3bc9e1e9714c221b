#pragma once

#include <memory>

#include "libklog/base/tasks/server_queues.h"
#include "libklog/broker/access/access_control.h"
#include "libklog/broker/config.h"
#include "libklog/broker/handlers/data_path.h"
#include "libklog/broker/metrics/partition_survey.h"
#include "libklog/broker/quotas/quotas.h"
#include "libklog/coordinator/groups/group_coordinator.h"
#include "libklog/coordinator/peers/peer_requests.h"
#include "libklog/metadata/cluster/tree_session.h"
#include "libklog/net/lifeline.h"
#include "libklog/replication/maintenance/dead_writer_job.h"
#include "libklog/replication/maintenance/maintenance.h"

namespace klog {

class ClusterMember;
class ReplicaManager;
class Router;
struct TransactionServices;

/// Wires the parts of a server together for one log directory, and starts and stops them in a safe order. It
/// is the one place that asks whether the server is in a cluster. It owns no socket and no pool of threads,
/// so a simulation builds it just as BrokerServer does.
///
/// One thread calls open(), await_arrival(), check_directory(), leave() and stop(), in that order. It then
/// stops the executor, and destroys the broker. Any thread may call the other functions.
class Broker {
 public:
  /// Creates the directory if it is missing. If another server or Kafka has it, that is an ErrorCode::busy.
  /// Only a cluster's node calls `open_session`.
  Broker(LogDirectory directory, Executor& threads, SessionFactory open_session, BrokerConfig config,
         Notify log);
  /// Syncs and closes all logs.
  ~Broker();

  /// Makes the broker ready for take(). A node begins to join its cluster, to which it gives the `advertised`
  /// address of each listener. It watches the other brokers through `open_lifeline`, and sends them requests
  /// through `connect`.
  void open(const std::vector<Endpoint>& bound, const std::vector<Endpoint>& advertised,
            LifelineFactory open_lifeline, ConnectToPeer connect);
  /// What the other brokers' lifelines ask for. It is empty for a lone server.
  const std::string& incarnation() const { return incarnation_; }
  /// Returns true once the broker serves, or has found that it must wait for a recovery; its maintenance then
  /// begins. Throws why a node cannot join.
  bool await_arrival(Duration at_most);
  /// Throws if the directory can no longer be served. Returns how soon to call again.
  Duration check_directory();
  /// Hands over what a node leads. The node goes on answering meanwhile.
  void leave();
  /// Ends all jobs, and answers the requests that wait for replicas. It may follow any of the calls above.
  void stop();

  /// A server's RequestHandler.
  void take(std::shared_ptr<Exchange> exchange);
  Credentials& credentials() { return access_; }
  /// Adds all of the broker's metrics. Before open() has returned, that is a RetriableError.
  void show(MetricsPage& page);

 private:
  void open_alone();
  void open_in_cluster(BrokerRecord self, LifelineFactory open_lifeline);
  void add_routes();
  void start_maintenance();
  bool knows_broker(const std::string& public_key);

  const LogDirectory directory_;
  const SessionFactory open_session_;
  const BrokerConfig config_;
  const Notify log_;
  const std::string incarnation_;
  const WriteClaim claim_;
  ServeLock serve_lock_;
  AccessControl access_;
  Quotas quotas_{directory_, log_};
  BrokerMeter meter_;
  ServerQueues queues_;
  /// The requests that write to the store. They leave threads for catching up, however many of them wait.
  TaskQueue changes_{queues_.admin, 4};
  /// Large answers are built one at a time, as no budget counts an answer before it is encoded.
  TaskQueue large_answers_{queues_.admin, 1};
  PartitionTable table_;
  Maintenance maintenance_;
  DeadWriterJob dead_writers_{directory_, queues_.disk, log_};
  PartitionSurvey survey_{directory_};

  // These come with open(). A lone server has no member and no replica manager.
  DescribedSettings fixed_settings_;
  std::unique_ptr<MetadataCache> cache_;
  std::unique_ptr<ClusterMember> member_;
  std::unique_ptr<MetadataStore> store_;
  std::unique_ptr<ReplicaManager> replicas_;
  std::optional<GroupCoordinator> groups_;
  std::unique_ptr<TransactionServices> transactions_;
  std::optional<TopicRules> topic_rules_;
  std::optional<DataPath> data_path_;
  std::unique_ptr<Router> router_;
  std::atomic<bool> is_open_ = false;
};

}  // namespace klog
