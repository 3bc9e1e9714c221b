#pragma once

#include "libklog/metadata/directory/directory_cache.h"
#include "libklog/metadata/store/metadata_store.h"
#include "libklog/protocol/api_error.h"

namespace klog {

/// The MetadataStore of a lone server: its log directory. It makes the same changes as klog-topic does.
class DirectoryStore final : public MetadataStore {
 public:
  /// Stores `configured_defaults` as the directory's, so that local tools obey them too. The directory of a
  /// cluster's node is an ErrorCode::invalid_argument.
  DirectoryStore(LogDirectory directory, DirectoryCache& cache, const Properties& configured_defaults,
                 Notify log);

  // The cache reads the directory itself, and no other broker can take a partition over.
  bool catch_up() override { return true; }
  void after_catch_up(Done done) override { done(true); }
  void confirm_leadership(Done done) override { done(true); }

  void check_can_hold(int64_t replicas, const Placements& placements) override;
  void check_name_is_free(const std::string& name) override;
  void create_topic(const std::string& name, const TopicChange& change,
                    const Placements& placements) override;
  void alter_topic(const std::string& name, const TopicChange& change, const Placements& placements) override;
  void remove_topic(const std::string& name) override;
  void alter_defaults(const TopicChange& change) override { editor().alter_defaults(change); }
  void edit_document(std::string_view name, const DocumentEdit& edit) override;
  BrokerId coordinator_of(const std::string& /*group*/) override { return cache_.roster()->self.id; }
  BrokerId transaction_coordinator_of(const std::string& /*id*/) override { return cache_.roster()->self.id; }

  ClusterState cluster_state() override { no_cluster().raise(); }
  void edit_partitions(const PartitionEdits& /*edits*/) override { no_cluster().raise(); }
  void remove_member(BrokerId /*broker*/) override { no_cluster().raise(); }
  void show(MetricsPage& page) override;

  /// A lone server's answer to a request that only a cluster can carry out.
  static Outcome no_cluster() {
    return {KafkaError::invalid_request, "this broker is in no cluster; it runs without --zookeeper"};
  }

 private:
  TopicEditor editor() const;
  void take_defaults(const Properties& configured) const;

  const LogDirectory directory_;
  DirectoryCache& cache_;
  const Notify log_;
};

}  // namespace klog
