#pragma once

#include <mutex>

#include "libklog/metadata/store/metadata_cache.h"

namespace klog {

/// The MetadataCache of a cluster's node: the last view that the node has read, with its topics parsed.
class ClusterCache final : public MetadataCache {
 public:
  explicit ClusterCache(BrokerRecord self) : self_(std::move(self)) {}

  /// Takes the next view, and then tells the listeners. It parses only the topics that `delta` names, unless
  /// the defaults have changed. For one thread at a time.
  void apply(std::shared_ptr<const ClusterView> view, const MetadataDelta& delta);
  /// The view that was applied last.
  std::shared_ptr<const ClusterView> view();

  /// The topic whose name differs from `name` at most in '.' and '_'.
  std::optional<std::string> namesake_of(const std::string& name);

  std::shared_ptr<const TopicMetadata> find(const std::string& name) override;
  std::map<std::string, std::string> names_of(const std::vector<std::string>& ids) override;
  std::shared_ptr<const TopicMetadata> find_known_by_id(const std::string& id) override;
  std::vector<std::string> topic_names() override;
  int64_t partition_count() override { return view()->partition_count; }
  Properties defaults() override;
  std::shared_ptr<const BrokerRoster> roster() override;

 private:
  std::unique_lock<std::mutex> lock_once_filled();
  void replace(const std::string& name, std::shared_ptr<const TopicMetadata> topic);

  const BrokerRecord self_;
  std::mutex mutex_;  ///< Only apply() changes what follows, so apply() may read without the mutex.
  std::shared_ptr<const ClusterView> view_;
  std::shared_ptr<const BrokerRoster> roster_;
  Properties defaults_;
  std::map<std::string, std::shared_ptr<const TopicMetadata>> topics_;
  std::map<std::string, std::string> names_by_id_;
  std::set<std::pair<std::string, std::string>> folded_names_;  ///< Each with the name as it is.
};

}  // namespace klog
