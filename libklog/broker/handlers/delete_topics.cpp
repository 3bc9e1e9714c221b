#include "libklog/broker/handlers/handlers.h"
#include "libklog/format/offsets_topic.h"

namespace klog {
namespace {

void remove(Broker& broker, const std::map<std::string, std::string>& names_by_id,
            DeleteTopicsResponse::Topic& topic) {
  if (!topic.name) {
    const auto found = names_by_id.find(topic.id.text());
    if (found == names_by_id.end()) refuse(KafkaError::unknown_topic_id, "no topic has that id");
    topic.name = found->second;
  }
  const std::string& name = *topic.name;
  if (!broker.config.deletes_topics)
    refuse(KafkaError::policy_violation, "this server has delete.topic.enable=false");
  if (name == offsets_topic) refuse(KafkaError::invalid_request, "{} holds the offsets of all groups", name);
  topic.id = Uuid::parse(broker.catalog->get(name)->topic.id);
  broker.catalog->remove(name);
}

}  // namespace

DeleteTopicsResponse handle(Broker& broker, const Call<DeleteTopicsRequest>& call) {
  broker.catalog->catch_up();
  DeleteTopicsResponse response;
  for (const std::string& name : call.request.names) response.topics.push_back({.name = name});
  for (const DeleteTopicsRequest::Topic& topic : call.request.topics)
    response.topics.push_back({topic.name, topic.id});
  std::map<std::string, std::string> names_by_id;
  if (std::ranges::any_of(response.topics, [](const auto& topic) { return !topic.name; }))
    names_by_id = broker.catalog->names_by_id();
  for (DeleteTopicsResponse::Topic& topic : response.topics)
    attempt(broker.log, [&] { remove(broker, names_by_id, topic); }).write_to(topic);
  return response;
}

}  // namespace klog
