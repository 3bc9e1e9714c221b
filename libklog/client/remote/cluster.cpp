#include "libklog/client/remote/cluster.h"

#include <algorithm>

#include "libklog/base/escape.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

constexpr Duration longest_pause{1000};

ErrorCode code_of(KafkaError error) {
  using enum KafkaError;
  switch (error) {
    case topic_already_exists: return ErrorCode::already_exists;
    case group_id_not_found: return ErrorCode::not_found;
    case non_empty_group:
    case group_subscribed_to_topic: return ErrorCode::busy;
    case topic_authorization_failed:
    case group_authorization_failed:
    case cluster_authorization_failed: return ErrorCode::not_permitted;
    case invalid_topic:
    case invalid_partitions:
    case invalid_replication_factor:
    case invalid_config:
    case invalid_session_timeout: return ErrorCode::invalid_argument;
    case offset_out_of_range: return ErrorCode::condition_failed;
    case corrupt_message: return ErrorCode::damaged;
    default: return ErrorCode::io;
  }
}

}  // namespace

void check_answer(KafkaError error, std::string_view subject, const std::optional<std::string>& message) {
  if (error == KafkaError::none) return;
  const std::string text = fmt::format("{}: {}{}", subject, describe(error),
                                       message.value_or("").empty() ? "" : ": " + printable(*message));
  if (remedy_for(error) != Remedy::none && error != KafkaError::corrupt_message) throw Setback(text);
  throw Error(code_of(error), text);
}

Cluster::Cluster(const Target& target) : address_(*target.cluster), name_(target.log_directory) {
  any_endpoint();
}

Deadline Cluster::note(const Setback& setback, Outage& outage) {
  placements_.clear();
  controller_.reset();
  const Deadline now = Deadline::clock::now();
  outage.began = outage.began.value_or(now);
  const Duration limit = has_reached_broker_ ? options().retry_for : options().connect_timeout;
  const Duration left = limit - std::chrono::floor<Duration>(now - *outage.began);
  if (left <= Duration(0))
    fail(ErrorCode::io, "{}; gave up after {}", setback.what(), format_duration(limit));
  return now + std::min(left, std::exchange(outage.pause, std::min(2 * outage.pause, longest_pause)));
}

Endpoint Cluster::any_endpoint() {
  if (!links_.empty()) return links_.begin()->first;
  std::vector<std::string> faults;
  const auto reaches = [&](const Endpoint& endpoint, const std::string& origin) {
    try {
      links_.try_emplace(endpoint, endpoint, origin, options());
    } catch (const Setback& setback) {
      faults.emplace_back(setback.what());
    }
    return !links_.empty();
  };
  for (const Endpoint& endpoint : address_.endpoints) {
    if (reaches(endpoint, "given in the URL")) return endpoint;
  }
  for (const auto& [id, endpoint] : brokers_) {
    if (std::ranges::count(address_.endpoints, endpoint) == 0 && reaches(endpoint, origin_of(id)))
      return endpoint;
  }
  throw Setback(fmt::format("{}", fmt::join(faults, "; ")));
}

Endpoint Cluster::endpoint_of(int32_t broker) const {
  if (!brokers_.contains(broker)) throw Setback(fmt::format("{} has no live broker {}", name_, broker));
  return brokers_.at(broker);
}

std::string Cluster::origin_of(int32_t broker) const {
  return fmt::format("the address that {} advertises for broker {}", name_, broker);
}

BrokerLink Cluster::connect(int32_t broker) {
  BrokerLink link(endpoint_of(broker), origin_of(broker), options());
  has_reached_broker_ = true;
  return link;
}

void Cluster::add_broker(int32_t id, const std::string& host, int32_t port) {
  brokers_[id] = {address_.endpoints.front().transport, host, port};
  if (links_.contains(brokers_[id])) has_reached_broker_ = true;
}

std::vector<Topic> Cluster::ask(std::optional<std::vector<MetadataRequest::Topic>> topics) {
  const MetadataResponse response =
      call_any(MetadataRequest{.topics = std::move(topics), .allow_creation = false});
  if (response.brokers.empty()) throw Setback(name_ + " has no live broker");
  brokers_.clear();
  for (const auto& broker : response.brokers) add_broker(broker.id, broker.host, broker.port);
  controller_ = brokers_.contains(response.controller) ? response.controller : brokers_.begin()->first;
  std::vector<Topic> found;
  for (const auto& entry : response.topics) {
    if (entry.error == KafkaError::unknown_topic_or_partition) continue;
    Topic topic{.name = entry.name.value_or(""), .id = entry.id == Uuid() ? "" : entry.id.text()};
    check_answer(entry.error, topic.name);
    for (const auto& partition : entry.partitions) {
      topic.partitions.push_back(partition.partition);
      placements_[{topic.name, partition.partition}] = partition;
    }
    std::ranges::sort(topic.partitions);
    if (!topic.partitions.empty()) found.push_back(std::move(topic));
  }
  std::ranges::sort(found, {}, &Topic::name);
  return found;
}

std::optional<Topic> Cluster::find_topic(const std::string& name) {
  std::vector<Topic> found = ask(std::vector<MetadataRequest::Topic>{{.name = name}});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

void Cluster::fail_no_topic(const std::string& name) {
  const std::vector<Topic> all = ask(std::nullopt);
  std::vector<std::string_view> names;
  for (const Topic& topic : all) names.push_back(topic.name);
  fail(ErrorCode::not_found, "there is no topic {} in {}{}", name, name_,
       names.empty() ? "" : fmt::format("; the nearest is {}", nearest(name, names)));
}

std::vector<Topic> Cluster::topics(const Target& target) {
  std::vector<Topic> topics;
  if (target.kind == Target::Kind::directory) {
    topics = ask(std::nullopt);
  } else {
    const auto topic = find_topic(target.topic);
    if (!topic) fail_no_topic(target.topic);
    if (target.partition && !topic->has_partition(*target.partition)) {
      fail(ErrorCode::not_found, "{} has no partition {}; its last is {}", target.path, *target.partition,
           topic->partitions.back());
    }
    topics = {*topic};
  }
  for (Topic& topic : topics)
    std::erase_if(topic.partitions, [&](int32_t number) { return !target.selects({topic.name, number}); });
  std::erase_if(topics, [](const Topic& topic) { return topic.partitions.empty(); });
  return topics;
}

const MetadataResponse::Partition& Cluster::placement(const TopicPartition& id) {
  if (!placements_.contains(id)) find_topic(id.topic);
  if (!placements_.contains(id)) fail(ErrorCode::not_found, "the topic {} was deleted", id.topic);
  return placements_.at(id);
}

int32_t Cluster::leader_of(const TopicPartition& id) {
  const int32_t leader = placement(id).leader;
  if (leader < 0) throw Setback(fmt::format("{} has no leader", id));
  return leader;
}

int32_t Cluster::controller() {
  if (!controller_) ask(std::vector<MetadataRequest::Topic>());
  return controller_.value();
}

std::vector<int32_t> Cluster::brokers() {
  controller();
  std::vector<int32_t> ids;
  for (const auto& [id, endpoint] : brokers_) ids.push_back(id);
  return ids;
}

}  // namespace klog
