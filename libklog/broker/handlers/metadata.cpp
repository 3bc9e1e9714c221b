#include <set>

#include "libklog/broker/handlers/node_handlers.h"
#include "libklog/broker/handlers/topic_handlers.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {
namespace {

using enum KafkaError;

void create_on_first_use(const TopicRules& rules, MetadataCache& cache, MetadataStore& store,
                         const std::string& name) {
  try {
    store.create_topic(name, rules.plan_creation(name, {}, {}), {});
  } catch (const Error&) {
    store.catch_up();
    if (!cache.find(name)) throw;  // Otherwise another client was first.
  }
}

std::vector<MetadataResponse::Partition> describe_partitions(const TopicMetadata& topic,
                                                             const BrokerRoster& roster) {
  std::vector<MetadataResponse::Partition> all;
  for (const int32_t number : topic.topic.partitions) {
    const PartitionRecord& record = topic.partition(number);
    const bool is_led = roster.brokers.contains(record.leader);
    MetadataResponse::Partition shown{is_led ? none : leader_not_available,
                                      number,
                                      is_led ? record.leader : no_broker,
                                      record.epoch,
                                      record.holders(),
                                      record.in_sync};
    for (const BrokerId broker : shown.replicas) {
      if (!roster.brokers.contains(broker)) shown.offline.push_back(broker);
    }
    all.push_back(std::move(shown));
  }
  return all;
}

}  // namespace

MetadataResponse handle(const TopicRules& rules, MetadataCache& cache, MetadataStore& store,
                        const Notify& log, const Call<MetadataRequest>& call) {
  const auto roster = cache.roster();
  auto response = describe_brokers<MetadataResponse>(*roster, call.peer());
  if (call.request.wants_cluster_operations)
    response.cluster_operations = call.authorized_operations(ResourceKind::cluster);
  const auto describe = [&](const std::string& name, bool may_create) {
    MetadataResponse::Topic& answer = response.topics.emplace_back(MetadataResponse::Topic{.name = name});
    if (call.request.wants_topic_operations)
      answer.operations = call.authorized_operations(ResourceKind::topic, name);
    answer.error = attempt(log, RetryAs::metadata_request, [&] {
                     refusing_with(invalid_topic, [&] { check_topic_name(name); });
                     if (may_create && !is_coordinator_topic(name) && !cache.find(name))
                       create_on_first_use(rules, cache, store, name);
                     const auto topic = cache.get(name);
                     answer.id = cache.id_of(*topic);
                     answer.is_internal = is_coordinator_topic(name);
                     answer.partitions = describe_partitions(*topic, *roster);
                   }).error;
  };
  if (asks_for_all(call)) {
    for (const std::string& name : cache.topic_names()) describe(name, false);
    std::erase_if(response.topics,
                  [](const auto& topic) { return topic.error == unknown_topic_or_partition; });
    return response;
  }
  auto names = cache.names_of(ids_in(*call.request.topics));
  std::set<std::string> answered;  // Or a short request could ask for a huge answer.
  for (const MetadataRequest::Topic& topic : *call.request.topics) {
    const std::string name = is_by_id(topic) ? names[topic.id.text()] : topic.name.value_or("");
    if (is_by_id(topic) && name.empty()) {
      response.topics.push_back(failure_by_id(unknown_topic_id, topic.id, call.version()));
    } else if (answered.insert(name).second) {
      describe(name, call.request.allow_creation && rules.policy().creates_topics);
    }
  }
  return response;
}

}  // namespace klog
