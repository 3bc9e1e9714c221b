#pragma once

#include <exception>
#include <functional>

#include "libklog/base/thrown_by.h"
#include "libklog/metadata/model/partition_edit.h"
#include "libklog/metadata/model/placement.h"
#include "libklog/metadata/store/topic_metadata.h"
#include "libklog/storage/topic/topic_editor.h"

namespace klog {

class MetricsPage;

/// The replicas that a client has asked for, for each new partition. Empty leaves the choice to the store.
using Placements = std::vector<BrokerIds>;

/// How many replicas a new topic gets if nobody says: usual_replicas, as far as brokers are up.
inline int16_t usual_replica_count(const BrokerIds& serving) {
  return static_cast<int16_t>(std::clamp<int64_t>(std::ssize(serving), 1, usual_replicas));
}

/// The arguments of one MetadataStore::create_topic().
struct NewTopic {
  std::string name;
  TopicChange change;
  Placements placements = {};
};

/// Changes topics and settings, wherever they are kept: in a lone server's directory, or in ZooKeeper. When a
/// change returns, the MetadataCache shows it and this broker has acted on it.
///
/// Any thread may call it. A function that takes no callback may wait, so it belongs on the `admin` queue.
class MetadataStore {
 public:
  /// Is called once, on any thread, perhaps before the call that takes it returns. It must not block.
  using Done = std::function<void(bool has_succeeded)>;
  /// It may be called again, with newer content.
  using DocumentEdit = std::function<std::string(const std::string& content)>;

  /// All that a cluster has agreed on, as klog-cluster shows it.
  struct ClusterState {
    std::shared_ptr<const ClusterView> view;
    bool is_current = false;  ///< False if ZooKeeper is out of reach, so that the view may be old.
  };

  virtual ~MetadataStore() = default;

  /// Makes the cache show what other brokers have changed by now. Returns false if that is out of reach.
  virtual bool catch_up() = 0;
  /// Like catch_up(), without a thread that waits. Calls that come together share one trip to the store.
  virtual void after_catch_up(Done done) = 0;
  /// Like after_catch_up(), with proof that the cache is not stale: after a success, this broker has led at
  /// the time of the call whatever the cache says that it leads.
  virtual void confirm_leadership(Done done) = 0;

  /// Refuses new partitions that this kind of store could never have, whichever brokers are up. It does not
  /// wait.
  virtual void check_can_hold(int64_t /*replicas*/, const Placements& /*placements*/) {}
  /// Refuses a name that differs from a topic's only in '.' and '_', with INVALID_TOPIC_EXCEPTION. It does
  /// not wait.
  virtual void check_name_is_free(const std::string& name) = 0;
  /// The caller has checked the change, and has set its `partitions`.
  virtual void create_topic(const std::string& name, const TopicChange& change,
                            const Placements& placements) = 0;
  /// Returns for each topic the Error that has kept it from being created, or null.
  virtual std::vector<std::exception_ptr> create_topics(const std::vector<NewTopic>& topics) {
    std::vector<std::exception_ptr> failures(topics.size());
    for (size_t i = 0; i < topics.size(); ++i)
      failures[i] = thrown_by([&] { create_topic(topics[i].name, topics[i].change, topics[i].placements); });
    return failures;
  }
  /// New partitions get as many replicas as the topic's first has.
  virtual void alter_topic(const std::string& name, const TopicChange& change,
                           const Placements& placements) = 0;
  virtual void remove_topic(const std::string& name) = 0;
  virtual void alter_defaults(const TopicChange& change) = 0;
  /// Changes a small file of the log directory, such as its access lists, on every broker. A missing file is
  /// empty.
  virtual void edit_document(std::string_view name, const DocumentEdit& edit) = 0;
  /// The broker that coordinates a group. It waits only if __consumer_offsets does not exist yet.
  virtual BrokerId coordinator_of(const std::string& group) = 0;
  /// The same for a transactional id and __transaction_state.
  virtual BrokerId transaction_coordinator_of(const std::string& id) = 0;

  // A lone server refuses these three with an ApiError: it has nothing to elect and nowhere to move.
  virtual ClusterState cluster_state() = 0;
  virtual void edit_partitions(const PartitionEdits& edits) = 0;
  /// Takes a broker out of ClusterView::members, until its next start.
  virtual void remove_member(BrokerId broker) = 0;

  /// Adds the metrics of this kind of store. It does not wait.
  virtual void show(MetricsPage& page) = 0;
};

}  // namespace klog
