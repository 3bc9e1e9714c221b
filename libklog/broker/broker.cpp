#include "libklog/broker/broker.h"

#include "libklog/base/endian.h"
#include "libklog/base/file_limit.h"
#include "libklog/base/random.h"
#include "libklog/base/shell_word.h"
#include "libklog/broker/metrics/broker_page.h"
#include "libklog/broker/router.h"
#include "libklog/coordinator/transactions/transaction_services.h"
#include "libklog/metadata/cluster/cluster_metadata_store.h"
#include "libklog/metadata/directory/directory_store.h"
#include "libklog/replication/manager/replica_manager.h"
#include "libklog/replication/manager/startup.h"
#include "libklog/storage/topic/node_file.h"

namespace klog {
namespace {

constexpr Duration time_to_take_roles{5000};

/// How many of something that holds descriptors may be open, given that connections need most descriptors.
size_t share_of_descriptors(size_t at_most) {
  return std::min(partitions_that_fit_the_file_limit(16), at_most);
}

BrokerRecord registration_of(const BrokerConfig& config, const std::vector<Endpoint>& advertised) {
  BrokerRecord self{.id = config.node_id};
  if (const auto& keys = config.security.listeners.curve) self.public_key = keys->public_key;
  for (const Endpoint& endpoint : advertised) self.urls.push_back(endpoint.url());
  if (self.peer_url().empty())
    fail(ErrorCode::invalid_argument,
         "brokers talk over ZeroMQ, so a node of a cluster needs a tcp:// listener");
  for (const Endpoint& endpoint : advertised) {
    if (const std::string_view host = endpoint.host; host == "*" || host == "0.0.0.0" || host == "::")
      fail(ErrorCode::invalid_argument,
           "other brokers cannot tell their clients {}; add --advertise with this host's name",
           endpoint.url());
  }
  return self;
}

}  // namespace

Broker::Broker(LogDirectory directory, Executor& threads, SessionFactory open_session, BrokerConfig config,
               Notify log)
    : directory_(std::move(directory)),
      open_session_(std::move(open_session)),
      config_(std::move(config)),
      log_(std::move(log)),
      incarnation_(config_.is_in_cluster() ? new_topic_id() : ""),
      claim_(WriteClaim::creating(directory_.fs(), directory_.path())),
      serve_lock_(directory_.fs(), directory_.path(), config_.security.listeners.tells_users_apart()),
      access_(
          directory_, config_.security, [this](const std::string& key) { return knows_broker(key); }, log_),
      queues_(threads),
      table_(directory_, claim_, queues_, meter_.syncs(), log_,
             {.self = config_.node_id,
              .is_in_cluster = config_.is_in_cluster(),
              .max_open_writers = share_of_descriptors(2048),
              .watches_files = config_.watches_files}),
      maintenance_(directory_, queues_.background, log_) {}

/// The table's last callbacks and the tasks that never ran use the other parts, so they go first.
Broker::~Broker() {
  stop();
  table_.stop();
  changes_.drop_waiting();
  large_answers_.drop_waiting();
  queues_.drop_waiting();
}

void Broker::open(const std::vector<Endpoint>& bound, const std::vector<Endpoint>& advertised,
                  LifelineFactory open_lifeline, ConnectToPeer connect) {
  fixed_settings_ = config_.describe(path_for_clients(directory_), bound, advertised);
  config_.is_in_cluster() ? open_in_cluster(registration_of(config_, advertised), std::move(open_lifeline))
                          : open_alone();
  table_.on_log_directory_change([this](bool is_replaced) {
    maintenance_.review_defaults();
    if (is_replaced) serve_lock_.follow_directory();
  });
  maintenance_.eraser().resume();
  groups_.emplace(directory_, queues_, *cache_, table_, log_, config_.groups).start();
  transactions_ = std::make_unique<TransactionServices>(directory_, queues_, *cache_, *store_, table_,
                                                        std::move(connect), log_, config_.transactions);
  transactions_->start();
  data_path_.emplace(
      DataPath{*cache_,
               table_,
               meter_,
               queues_,
               log_,
               {config_.server.max_request_bytes, config_.max_fetch_bytes, config_.cluster.max_lag},
               std::make_shared<MemoryBudget>(static_cast<int64_t>(share_of_descriptors(256))),
               std::make_shared<FetchSessionCache>(config_.fetch_sessions)});
  // The stamp begins anywhere, so that it differs from that of another broker, or of an earlier run.
  const auto stamp = data_path_->metadata_stamp;
  *stamp = load_big_endian<int64_t>(random_bytes(sizeof(int64_t)).data());
  table_.on_log_directory_change([stamp](bool /*is_replaced*/) { ++*stamp; });
  if (member_) {
    member_->listen([stamp](const ClusterMember::Status& /*status*/, const MetadataDelta& delta) {
      if (!delta.empty()) ++*stamp;
    });
  }
  router_ = std::make_unique<Router>(access_, quotas_, *cache_, config_.topics.creates_topics, meter_,
                                     queues_.requests, log_);
  add_routes();
  is_open_ = true;
  if (member_) member_->start(*replicas_);
}

void Broker::open_alone() {
  auto made = std::make_unique<DirectoryCache>(directory_, config_.node_id, queues_.background);
  DirectoryCache& cache = *made;
  cache_ = std::move(made);
  store_ = std::make_unique<DirectoryStore>(directory_, cache, config_.topic_defaults, log_);
  cache.listen([this](const MetadataDelta& delta) {
    if (delta.deleted_topics.empty()) return;
    table_.forget(*delta.topics.begin());
    meter_.forget(*delta.topics.begin());
  });
  table_.on_log_directory_change([&cache](bool /*is_replaced*/) { cache.directory_has_changed(); });
  table_.on_local_writer_exit([this] { dead_writers_.wake(); });
  dead_writers_.wake();
  TopicPolicy policy = config_.topics;
  policy.default_replicas = 0;  // A file that was written for a cluster's broker serves a lone server too.
  topic_rules_.emplace(policy, cache, *store_, directory_);
}

void Broker::open_in_cluster(BrokerRecord self, LifelineFactory open_lifeline) {
  self.incarnation = incarnation_;
  if (const auto info = directory_.fs().info(directory_.path()))
    self.directory_stamp = static_cast<int64_t>(info->cache_stamp);
  auto made = std::make_unique<ClusterCache>(self);
  ClusterCache& cache = *made;
  cache_ = std::move(made);
  member_ = std::make_unique<ClusterMember>(
      queues_.control, open_session_, config_.cluster.member, std::move(self),
      check_directory_for_cluster(directory_, config_.node_id), log_, std::move(open_lifeline));
  // The cache listens first, so that it shows each change before the replica manager hears of the change.
  member_->listen([&cache](const ClusterMember::Status& status, const MetadataDelta& delta) {
    if (status.view && !delta.empty()) cache.apply(status.view, delta);
  });
  const ReplicaOptions& replica_options = config_.cluster;
  replicas_ = std::make_unique<ReplicaManager>(
      LocalNode{directory_, claim_, config_.node_id, log_, config_.topic_defaults,
                config_.security.curve_key_file, replica_options},
      queues_, cache, table_, *member_,
      ReplicaManager::Hooks{
          .check_acls =
              [this](const std::string& acls) { access_.check_rules_can_be_enforced(acls, "the cluster"); },
          .forget_topic = [this](const std::string& topic) { meter_.forget(topic); }});
  store_ = std::make_unique<ClusterMetadataStore>(
      *member_, cache, config_.node_id, queues_.admin,
      [this](Deadline deadline) { replicas_->await_applied(deadline); });
  topic_rules_.emplace(config_.topics, cache, *store_, directory_);
  maintenance_.compact_offsets_topic();
}

bool Broker::await_arrival(Duration at_most) {
  if (member_) {
    const auto has_arrived = [&](const ClusterMember::Status& now) {
      return now.failure || now.awaits_recovery ||
             (now.has_joined && has(now.view->serving_brokers(), config_.node_id));
    };
    if (!member_->await(has_arrived, deadline_after(at_most))) return false;
    if (const auto failure = member_->status().failure) throw Error(*failure);
    replicas_->await_applied(deadline_after(time_to_take_roles));
  }
  start_maintenance();
  return true;
}

void Broker::start_maintenance() {
  const ServerMaintenance scope = config_.maintenance;
  if (scope != ServerMaintenance::what_was_set) serve_lock_.announce(scope);
  maintenance_.start(scope, config_.maintenance_interval);
  if (scope == ServerMaintenance::everything) return;
  constexpr std::string_view is_off = "this server applies no retention and no compaction";
  if (scope == ServerMaintenance::none)
    return log_(fmt::format("{}; to turn that on, start it without --maintain never", is_off));
  attempt(log_, [&] {
    if (maintenance_interval(directory_.defaults())) return;
    // A node's defaults are its cluster's, and change only over the network.
    auto node = NodeFile::read(directory_);
    log_(fmt::format(
        "{}, by a default of its directory, which an upgrade sets; to turn that on, run: "
        "klog-topic alter {} --defaults -c {}=5m",
        is_off, node ? shell_word(node->urls[node->broker]) : shell_path(directory_.path().native()),
        maintenance_interval_setting));
  });
}

Duration Broker::check_directory() {
  serve_lock_.follow_directory();
  if (member_ && !directory_.is_cluster_node())
    fail(ErrorCode::not_found, "{} has been wiped; start again to fill it from the other brokers",
         directory_.path());
  return Duration(member_ ? 500 : 5000);
}

void Broker::leave() {
  if (replicas_) replicas_->leave();
}

void Broker::stop() {
  maintenance_.stop();
  dead_writers_.stop();
  if (transactions_) transactions_->stop();
  if (replicas_) replicas_->stop();
}

void Broker::take(std::shared_ptr<Exchange> exchange) { router_->take(std::move(exchange)); }

void Broker::show(MetricsPage& page) {
  if (!is_open_) throw RetriableError("the broker is still starting");
  meter_.show(page);
  quotas_.show(page);
  store_->show(page);
  transactions_->show(page);
  data_path_->sessions->show(page);
  show_partitions(directory_, survey_, table_, *groups_, page);
}

bool Broker::knows_broker(const std::string& public_key) {
  std::shared_ptr<const BrokerRoster> roster;
  const auto has_key = [&](const auto& entry) { return entry.second.public_key == public_key; };
  return best_effort("a node that has not joined knows no other", [&] { roster = cache_->roster(); }) &&
         std::ranges::any_of(roster->brokers, has_key);
}

}  // namespace klog
