#include "libklog/broker/handlers/topic_handlers.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/format/transaction_state.h"

namespace klog {
namespace {

/// Deletes the topic that `topic` has the name or the id of, and fills in the other.
void delete_asked_topic(const TopicRules& rules, MetadataCache& cache, MetadataStore& store,
                        const std::map<std::string, std::string>& names, DeleteTopicsResponse::Topic& topic) {
  const bool has_id = topic.id != Uuid();
  if (topic.name.has_value() == has_id)
    refuse(KafkaError::invalid_request, "give either the name or the id of a topic");
  // The second look is for a topic that has been replaced while the request deleted others.
  const auto found = has_id && names.contains(topic.id.text()) ? cache.find_by_id(topic.id) : nullptr;
  if (has_id && !found) refuse(KafkaError::unknown_topic_id, "no topic has that id");
  if (found) topic.name = found->topic.name;
  if (!rules.policy().deletes_topics)
    refuse(KafkaError::policy_violation, "this server has delete.topic.enable=false");
  if (*topic.name == offsets_topic)
    refuse(KafkaError::invalid_request, "{} holds the offsets of all groups", offsets_topic);
  if (*topic.name == transaction_state_topic)
    refuse(KafkaError::invalid_request, "{} holds the decisions of all transactions", *topic.name);
  if (!has_id) topic.id = cache.id_of(*cache.get(*topic.name));
  store.remove_topic(*topic.name);
}

}  // namespace

DeleteTopicsResponse handle(const TopicRules& rules, MetadataCache& cache, MetadataStore& store,
                            const Notify& log, const Call<DeleteTopicsRequest>& call) {
  using Key = std::pair<std::optional<std::string>, Uuid>;
  DeleteTopicsResponse response;
  std::map<Key, int> counts;
  const auto add = [&](const Key& asked) {
    if (++counts[asked] == 1) response.topics.push_back({asked.first, asked.second});
  };
  for (const std::string& name : call.request.names) add({name, Uuid()});
  for (const DeleteTopicsRequest::Topic& topic : call.request.topics) add({topic.name, topic.id});
  const auto names = cache.names_of(ids_in(call.request.topics));
  for (DeleteTopicsResponse::Topic& topic : response.topics) {
    attempt(log, RetryAs::admin_request, [&] {
      if (counts.at({topic.name, topic.id}) > 1)
        refuse(KafkaError::invalid_request, "the request has this topic more than once");
      delete_asked_topic(rules, cache, store, names, topic);
    }).write_to(topic);
  }
  return response;
}

}  // namespace klog
