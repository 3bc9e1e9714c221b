#pragma once

#include <functional>
#include <map>

#include "libklog/metadata/model/metadata_delta.h"
#include "libklog/metadata/store/topic_metadata.h"

namespace klog {

/// The brokers that are registered. A lone server is the only broker of its cluster, and the controller.
struct BrokerRoster {
  std::string cluster_id;
  BrokerRecord self;
  BrokerId controller = no_broker;
  std::map<BrokerId, BrokerRecord> brokers = {};
  BrokerIds serving = {};  ///< The brokers that may get new partitions.

  /// Where a client reaches each broker, if it has come through this broker's listener at `advertised`.
  std::map<BrokerId, Endpoint> addresses_for(const Endpoint& advertised) const;
};

/// What this broker knows of topics and brokers. Changes go through the MetadataStore. Any thread may call
/// it, and no call waits for ZooKeeper. Until a node has read its cluster, each call is a RetriableError.
class MetadataCache {
 public:
  /// Hears of a change once the cache shows it, on any thread. It must not block. A lone server tells only of
  /// topics that it has given out before, and lists the id of one that has gone in `deleted_topics`.
  using Listener = std::function<void(const MetadataDelta&)>;

  virtual ~MetadataCache() = default;

  /// Returns null if there is no such topic.
  virtual std::shared_ptr<const TopicMetadata> find(const std::string& name) = 0;
  /// A topic that does not exist is an ErrorCode::not_found.
  std::shared_ptr<const TopicMetadata> get(const std::string& name);
  /// The id by which clients know the topic. See DirectoryCache for when that is not the topic's own.
  virtual Uuid id_of(const TopicMetadata& topic) { return Uuid::parse(topic.topic.id); }
  /// The name of each of these ids, in the form of Uuid::text(), that a topic is known by.
  virtual std::map<std::string, std::string> names_of(const std::vector<std::string>& ids) = 0;
  /// Returns null if no topic has this id, as after the topic was deleted or made anew under its name.
  std::shared_ptr<const TopicMetadata> find_by_id(const Uuid& id);
  /// Like find_by_id(), but a lone server does not search its directory for a topic that it has not read yet.
  virtual std::shared_ptr<const TopicMetadata> find_known_by_id(const std::string& id);
  /// Sorted.
  virtual std::vector<std::string> topic_names() = 0;
  virtual int64_t partition_count() = 0;
  /// The settings of each topic that does not say otherwise.
  virtual Properties defaults() = 0;
  virtual std::shared_ptr<const BrokerRoster> roster() = 0;

  /// Says that the log directory may have changed in a way that the cache's cheap check would miss, as when
  /// somebody has edited a file by hand.
  virtual void look_again() {}

  /// All listeners are added before the broker starts.
  void listen(Listener listener) { listeners_.push_back(std::move(listener)); }

 protected:
  void tell_listeners(const MetadataDelta& delta) const;

 private:
  std::vector<Listener> listeners_;
};

}  // namespace klog
