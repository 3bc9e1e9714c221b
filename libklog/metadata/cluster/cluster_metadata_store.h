#pragma once

#include "libklog/base/tasks/batched_call.h"
#include "libklog/base/tasks/task_mutex.h"
#include "libklog/metadata/cluster/cluster_cache.h"
#include "libklog/metadata/cluster/cluster_member.h"
#include "libklog/metadata/store/metadata_store.h"

namespace klog {

/// The MetadataStore of a cluster's node. Each node writes to ZooKeeper itself, so no change has to find the
/// controller.
class ClusterMetadataStore final : public MetadataStore {
 public:
  /// Waits until this node has acted on all that its cache shows, or until the deadline.
  using AwaitApplied = std::function<void(Deadline)>;

  ClusterMetadataStore(ClusterMember& member, ClusterCache& cache, BrokerId self, Executor& admin,
                       AwaitApplied await_applied);

  bool catch_up() override { return member_.catch_up(); }
  void after_catch_up(Done done) override { catching_up_.join(std::move(done)); }
  void confirm_leadership(Done done) override { confirming_.join(std::move(done)); }
  void check_name_is_free(const std::string& name) override;
  void create_topic(const std::string& name, const TopicChange& change,
                    const Placements& placements) override;
  /// All topics share the trips to ZooKeeper, and the wait for their leaders.
  std::vector<std::exception_ptr> create_topics(const std::vector<NewTopic>& topics) override;
  void alter_topic(const std::string& name, const TopicChange& change, const Placements& placements) override;
  void remove_topic(const std::string& name) override;
  void alter_defaults(const TopicChange& change) override;
  void edit_document(std::string_view name, const DocumentEdit& edit) override;
  BrokerId coordinator_of(const std::string& group) override;
  BrokerId transaction_coordinator_of(const std::string& id) override;
  ClusterState cluster_state() override;
  void edit_partitions(const PartitionEdits& edits) override;
  void remove_member(BrokerId broker) override;
  void show(MetricsPage& page) override;

 private:
  std::shared_ptr<const TopicMetadata> find_or_create(std::string_view topic, TopicChange (*settings)());
  void publish(const std::function<void(const ClusterStore&)>& change);
  void write(const std::function<void(const ClusterStore&)>& change);
  std::vector<std::exception_ptr> publish_topics(const std::vector<NewTopic>& topics);
  void grow(TopicRecord& topic, const TopicChange& change, Placements placements, const ClusterView& view);
  void await_leaders(std::vector<std::string> names);

  ClusterMember& member_;
  ClusterCache& cache_;
  const BrokerId self_;
  const AwaitApplied await_applied_;
  TaskMutex
      creation_;  ///< One request is placed at a time, so that topics that come together are spread too.
  BatchedCall catching_up_;
  BatchedCall confirming_;
};

}  // namespace klog
