#pragma once

#include "libklog/broker/handlers/call.h"
#include "libklog/broker/handlers/settings.h"
#include "libklog/broker/handlers/topic_rules.h"
#include "libklog/broker/quotas/quotas.h"
#include "libklog/protocol/messages/alter_configs.h"
#include "libklog/protocol/messages/create_partitions.h"
#include "libklog/protocol/messages/create_topics.h"
#include "libklog/protocol/messages/delete_topics.h"
#include "libklog/protocol/messages/describe_topic_partitions.h"
#include "libklog/protocol/messages/incremental_alter_configs.h"
#include "libklog/protocol/messages/list_config_resources.h"
#include "libklog/protocol/messages/metadata.h"
#include "libklog/protocol/messages/shipping_positions.h"

// The requests that describe and change topics and their settings.

namespace klog {

MetadataResponse handle(const TopicRules& rules, MetadataCache& cache, MetadataStore& store,
                        const Notify& log, const Call<MetadataRequest>& call);
DescribeTopicPartitionsResponse handle(MetadataCache& cache, const Notify& log,
                                       const Call<DescribeTopicPartitionsRequest>& call);
CreateTopicsResponse handle(const TopicRules& rules, MetadataCache& cache, MetadataStore& store,
                            const Notify& log, const Call<CreateTopicsRequest>& call);
CreatePartitionsResponse handle(const TopicRules& rules, MetadataStore& store, const Notify& log,
                                const Call<CreatePartitionsRequest>& call);
DeleteTopicsResponse handle(const TopicRules& rules, MetadataCache& cache, MetadataStore& store,
                            const Notify& log, const Call<DeleteTopicsRequest>& call);
/// `fixed` holds the broker's settings that cannot change while it runs.
DescribeConfigsResponse handle(MetadataCache& cache, const DescribedSettings& fixed, Quotas& quotas,
                               const Notify& log, const Call<DescribeConfigsRequest>& call);
ListConfigResourcesResponse handle(MetadataCache& cache, const Call<ListConfigResourcesRequest>& call);
AlterConfigsResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                            const Call<AlterConfigsRequest>& call);
AlterConfigsResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                            const Call<IncrementalAlterConfigsRequest>& call);
ShippingPositionsResponse handle(const LogDirectory& directory, const Notify& log,
                                 const Call<ShippingPositionsRequest>& call);

inline bool asks_for_all(const Call<MetadataRequest>& call) {
  return !call.request.topics || (call.request.topics->empty() && call.version() == 0);
}

/// As in Kafka, the id counts where there are both.
inline bool is_by_id(const MetadataRequest::Topic& topic) { return topic.id != Uuid(); }

/// The answer about a topic that was asked for by its id, which does not give the topic's name away.
inline MetadataResponse::Topic failure_by_id(KafkaError error, const Uuid& id, int16_t version) {
  return {error, version < 12 ? std::optional("") : std::nullopt, id};
}

/// The ids by which a request asks for topics.
template <typename Asked>
std::vector<std::string> ids_in(const std::vector<Asked>& topics) {
  std::vector<std::string> ids;
  for (const Asked& topic : topics) {
    if (topic.id != Uuid()) ids.push_back(topic.id.text());
  }
  return ids;
}

}  // namespace klog
