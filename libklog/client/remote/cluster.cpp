#include "libklog/client/remote/cluster.h"

#include <algorithm>

#include "libklog/base/escape.h"
#include "libklog/base/near_miss.h"
#include "libklog/base/scope_exit.h"
#include "libklog/base/text.h"
#include "libklog/client/delivery.h"

namespace klog {
namespace {

/// The pause between retries bounds how late a client finds a new leader. It is a share of the outage so far:
/// a large one up to the bound for a failover, and a small one from there to the longest pause.
constexpr Duration shortest_retry_pause{10};
constexpr int failover_per_pause = 4;
constexpr Duration longest_pause_in_failover{80};
constexpr Duration longest_pause{1000};
constexpr int outage_per_pause = 40;
constexpr size_t topics_per_refresh = 500;
/// A broker that is cut off from its cluster names the old leaders for ever, so an outage asks each in turn.
constexpr Duration trust_in_one_broker{2000};
/// A request that is under way at the caller's limit is usually about to be answered.
constexpr Duration grace_for_answer{2000};

ErrorCode code_of(KafkaError error) {
  using enum KafkaError;
  switch (error) {
    case topic_already_exists: return ErrorCode::already_exists;
    case group_id_not_found: return ErrorCode::not_found;
    case non_empty_group:
    case group_subscribed_to_topic: return ErrorCode::busy;
    case topic_authorization_failed:
    case group_authorization_failed:
    case transactional_id_authorization_failed:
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
  if (reaction_to(error) != Reaction::none && error != KafkaError::corrupt_message)
    throw RetriableError(text);
  throw Error(code_of(error), text);
}

Cluster::Cluster(const Target& target)
    : address_(*target.cluster),
      name_(target.log_directory),
      pool_(address_.options),
      preferred_(address_.endpoints.front()) {
  call_any_broker({[](BrokerLink& /*link*/) {}, [](BrokerLink& /*link*/) { return true; }});
  // A machine that dies amid the greeting never hangs up. From here on, a failed attempt is repeated.
  pool_.shorten_connect_timeout(options().request_timeout);
}

void Cluster::forget_leaders() {
  for (const auto& [id, placement] : placements_) stale_topics_.insert(stale_topics_.end(), id.topic);
  placements_.clear();
  ++placement_changes_;
  unreachable_.clear();
  controller_.reset();
  leaders_forgotten_at_ = steady_now();
}

/// Until a broker has answered at the address that it advertises, that address may simply be wrong.
Duration Cluster::retry_limit() const {
  return has_reached_broker_ ? options().retry_for : options().connect_timeout;
}

void Cluster::give_up_if_overdue(const RetriableError& error, Deadline since) const {
  if (std::chrono::floor<Duration>(steady_now() - since) >= retry_limit())
    fail(ErrorCode::io, "{}; gave up after {}", error.what(), format_duration(retry_limit()));
}

Deadline Cluster::schedule_retry(const RetriableError& error, Outage& outage) {
  forget_leaders();
  const Deadline now = steady_now();
  outage.began = outage.began.value_or(now);
  give_up_if_overdue(error, *outage.began);
  if (is_cut_short(*outage.began, grace_)) {
    if (has_reached_broker_) throw CutShort(error.what());
    throw Error(ErrorCode::io, error.what());
  }
  if (now > std::max(*outage.began + trust_in_one_broker, preferred_until_)) prefer_next_broker();
  const Duration lasted = std::chrono::floor<Duration>(now - *outage.began);
  const Duration in_failover =
      std::clamp(lasted / failover_per_pause, shortest_retry_pause, longest_pause_in_failover);
  const Duration bound = std::clamp(lasted / outage_per_pause, in_failover, longest_pause);
  const Duration pause = std::exchange(outage.pause, std::min(2 * outage.pause, bound));
  const Deadline retry = now + std::min(retry_limit() - lasted, pause);
  return now < limit_.deadline ? std::min(retry, limit_.deadline) : retry;
}

/// Sits out the pause before a retry. Returns false instead if the patience of try_for() has run out.
bool Cluster::await_retry(const RetriableError& error, Outage& outage) {
  if (patience_ != nullptr && !patience_->end)
    patience_->end = deadline_after(std::min(patience_->length, retry_limit()));
  const Deadline end = patience_ != nullptr ? *patience_->end : no_deadline;
  if (!has_passed(end)) {
    const Deadline retry = std::min(schedule_retry(error, outage), end);
    wait_readable(-1, {retry, interrupted_at_ == no_deadline ? limit_.interrupt : -1});
    return true;
  }
  // A leader that has merely moved is still worth one more try, unless the metadata is fresh.
  if (outage.began || !has_passed(leaders_forgotten_at_ + longest_pause)) return false;
  outage.began = steady_now();
  forget_leaders();
  return true;
}

std::optional<RetriableError> Cluster::try_for(Patience& patience, const std::function<void()>& requests) {
  const ScopeExit restore([this, outer = std::exchange(patience_, &patience)] { patience_ = outer; });
  try {
    requests();
    return std::nullopt;
  } catch (const RetriableError& error) {
    return error;
  }
}

std::optional<RetriableError> Cluster::unless_offline(const TopicPartition& id, Patience& patience,
                                                      const std::function<void()>& requests) {
  return retrying([&] {
    auto error = try_for(patience, requests);
    if (error && !is_offline(id)) throw RetriableError(*error);
    return error;
  });
}

bool Cluster::is_offline(const TopicPartition& id) {
  const int32_t leader = placement(id).leader;
  if (!brokers_.contains(leader)) return true;
  if (!unreachable_.contains(leader)) return false;
  // If no broker can be reached, the fault lies with the network or with the advertised addresses.
  Patience none;
  return std::ranges::any_of(brokers(),
                             [&](int32_t other) { return !try_for(none, [&] { await_connection(other); }); });
}

/// Within try_for(), a broker that takes no connections costs one short wait, and not a long one for each of
/// its partitions. A connection that is merely slow goes on being made in the background.
void Cluster::await_connection(int32_t broker) {
  if (const auto known = unreachable_.find(broker); known != unreachable_.end())
    throw RetriableError(known->second);
  const ChannelPool::Address address = address_of(broker);
  const Deadline began = steady_now();
  try {
    pool_.await_connection(address, patience_for_election, limit_.interrupt);
  } catch (const RetriableError& error) {
    if (!patience_->end) patience_->end = began + std::min(patience_->length, retry_limit());
    unreachable_.emplace(broker, error.what());
    throw;
  }
}

/// Whether `grace` has passed since both the caller's limit and `since`.
bool Cluster::is_cut_short(Deadline since, Duration grace) {
  if (interrupted_at_ == no_deadline && is_interrupted(limit_)) interrupted_at_ = steady_now();
  const Deadline limit = std::min(limit_.deadline, interrupted_at_);
  return limit != no_deadline && has_passed(std::max(limit, since) + grace);
}

void Cluster::check_time(Deadline since, const std::string& awaited) {
  if (is_cut_short(since, std::max(grace_, grace_for_answer)))
    throw CutShort(fmt::format("{} does not answer", printable(awaited)));
}

void Cluster::prefer_next_broker() {
  if (brokers_.empty()) return;
  auto next = std::ranges::find_if(brokers_, [&](const auto& entry) { return entry.second == preferred_; });
  if (next == brokers_.end() || ++next == brokers_.end()) next = brokers_.begin();
  preferred_ = next->second;
  preferred_until_ = deadline_after(trust_in_one_broker);
}

ChannelPool::Address Cluster::address_of(int32_t broker) const {
  if (!brokers_.contains(broker))
    throw RetriableError(fmt::format("{} has no live broker {}", name_, broker));
  return {brokers_.at(broker), fmt::format("the address that {} advertises for broker {}", name_, broker)};
}

/// Lists the known addresses, the most promising first.
std::vector<ChannelPool::Address> Cluster::all_addresses() const {
  std::vector<ChannelPool::Address> addresses;
  for (const Endpoint& endpoint : address_.endpoints) addresses.push_back({endpoint, "given in the URL"});
  for (const auto& [id, endpoint] : brokers_) {
    if (std::ranges::count(address_.endpoints, endpoint) == 0) addresses.push_back(address_of(id));
  }
  std::ranges::stable_sort(addresses, std::greater(), [&](const ChannelPool::Address& address) {
    return std::pair(address.endpoint == preferred_, pool_.is_connected(address.endpoint));
  });
  return addresses;
}

void Cluster::call_any_broker(ChannelPool::Call call) {
  call.while_waiting = [this, began = steady_now()] { check_time(began, name_); };
  preferred_ = pool_.call(all_addresses(), call);
}

void Cluster::call_broker(int32_t broker, ChannelPool::Call call, Duration patience, int interrupt) {
  if (patience_ != nullptr && has_many_brokers()) await_connection(broker);
  const ChannelPool::Address address = address_of(broker);
  const Deadline began = steady_now();
  // If the server may hold the answer back on purpose, silence says little.
  const Duration between_checks = std::min(patience, Duration(1000));
  Deadline check_due = began + between_checks;
  call.interrupt = interrupt;
  call.while_waiting = [&] {
    check_time(began, address.endpoint.url());
    if (!has_passed(check_due)) return;
    check_alive(broker, began);
    check_due = deadline_after(between_checks);
  };
  pool_.call({address}, call);
  has_reached_broker_ = true;
}

Deadline Cluster::check_alive(int32_t broker, Deadline silent_since) {
  const Endpoint silent = address_of(broker).endpoint;
  check_time(silent_since, silent.url());
  if (!has_many_brokers()) return deadline_after(suspicious_silence);
  std::vector<ChannelPool::Address> others = all_addresses();
  std::erase_if(others, [&](const ChannelPool::Address& address) { return address.endpoint == silent; });
  const MetadataRequest request{.topics = std::vector<MetadataRequest::Topic>(), .allow_creation = false};
  std::optional<MetadataResponse> response;
  ChannelPool::Call call = make_call(request, {}, response);
  // The awaited answer may come meanwhile.
  call.while_waiting = [due = deadline_after(Duration(1000))] {
    if (has_passed(due)) throw RetriableError("no answer");
  };
  best_effort("the next check asks again, and the request has its own timeout", [&] {
    preferred_ = pool_.call(others, call);
    take_brokers(*response);
  });
  if (address_of(broker).endpoint != silent) throw RetriableError(fmt::format("broker {} has moved", broker));
  return deadline_after(suspicious_silence);
}

BrokerLink Cluster::connect(int32_t broker) {
  const ChannelPool::Address address = address_of(broker);
  BrokerLink link(address.endpoint, address.origin, pool_.options());
  has_reached_broker_ = true;
  return link;
}

Channel Cluster::open_channel(int32_t broker) const {
  const ChannelPool::Address address = address_of(broker);
  return {address.endpoint, address.origin, pool_.options()};
}

void Cluster::add_broker(int32_t id, const std::string& host, int32_t port) {
  brokers_[id] = {address_.endpoints.front().transport, host, port};
  if (pool_.is_connected(brokers_[id])) has_reached_broker_ = true;
}

void Cluster::take_brokers(const MetadataResponse& response) {
  if (response.error != KafkaError::none) throw RetriableError(name_ + ": " + klog::describe(response.error));
  if (response.brokers.empty()) throw RetriableError(name_ + " has no live broker");
  brokers_.clear();
  for (const auto& broker : response.brokers) add_broker(broker.id, broker.host, broker.port);
  controller_ = brokers_.contains(response.controller) ? response.controller : brokers_.begin()->first;
}

Topic Cluster::take_topic(const MetadataResponse::Topic& entry) {
  const Uuid id = entry.id.without_stand_in();
  Topic topic{.name = entry.name.value_or(""), .id = id.text()};
  for (const auto& partition : entry.partitions) {
    topic.partitions.push_back(partition.partition);
    placements_[{topic.name, partition.partition}] = {partition, id};
  }
  std::ranges::sort(topic.partitions);
  stale_topics_.erase(topic.name);
  ++placement_changes_;
  return topic;
}

/// Asks for `topic` and for the stale topics after it, since callers go through their partitions in order.
void Cluster::refresh_leaders(const std::string& topic) {
  std::vector<MetadataRequest::Topic> asked{{.name = topic}};
  for (auto next = stale_topics_.upper_bound(topic);
       next != stale_topics_.end() && asked.size() < topics_per_refresh; next = stale_topics_.erase(next))
    asked.push_back({.name = *next});
  const MetadataResponse response =
      call_any(MetadataRequest{.topics = std::move(asked), .allow_creation = false});
  take_brokers(response);
  for (const auto& entry : response.topics) {
    if (entry.error == KafkaError::none) take_topic(entry);
    if (entry.name == topic && entry.error != KafkaError::unknown_topic_or_partition)
      check_answer(entry.error, topic);
  }
}

std::vector<Topic> Cluster::ask(std::optional<std::vector<MetadataRequest::Topic>> topics) {
  const bool asks_for_all = !topics;
  const MetadataResponse response =
      call_any(MetadataRequest{.topics = std::move(topics), .allow_creation = false});
  take_brokers(response);
  std::vector<Topic> found;
  for (const auto& entry : response.topics) {
    if (entry.error == KafkaError::unknown_topic_or_partition) continue;
    check_answer(entry.error, entry.name.value_or(""));
    Topic topic = take_topic(entry);
    if (!topic.partitions.empty()) found.push_back(std::move(topic));
  }
  std::ranges::sort(found, {}, &Topic::name);
  const auto is_gone = [&](const auto& entry) {
    return !std::ranges::binary_search(found, entry.first.topic, {}, &Topic::name);
  };
  if (asks_for_all) placement_changes_ += std::erase_if(placements_, is_gone);
  return found;
}

std::optional<Topic> Cluster::find_topic(const std::string& name) {
  std::vector<Topic> found = ask(std::vector<MetadataRequest::Topic>{{.name = name}});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<Topic> Cluster::find_topics(const std::set<std::string>& names) {
  std::vector<Topic> found;
  for (auto next = names.begin(); next != names.end();) {
    std::vector<MetadataRequest::Topic> asked;
    while (next != names.end() && asked.size() < topics_per_refresh) asked.push_back({.name = *next++});
    std::ranges::move(ask(std::move(asked)), std::back_inserter(found));
  }
  return found;
}

void Cluster::fail_no_topic(const std::string& name) {
  const std::vector<Topic> all = ask(std::nullopt);
  std::vector<std::string_view> names;
  for (const Topic& topic : all) names.push_back(topic.name);
  const auto guess = near_miss(name, names);
  fail(ErrorCode::not_found, "there is no topic {} in {}{}", name, name_,
       guess ? fmt::format("; the nearest is {}", *guess) : "");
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

const Cluster::Placement& Cluster::placement(const TopicPartition& id) {
  if (!placements_.contains(id)) refresh_leaders(id.topic);
  if (!placements_.contains(id)) fail(ErrorCode::not_found, "the topic {} was deleted", id.topic);
  return placements_.at(id);
}

int32_t Cluster::leader_of(const TopicPartition& id) {
  const int32_t leader = placement(id).leader;
  if (leader < 0) throw RetriableError(fmt::format("{} has no leader", id));
  return leader;
}

int32_t Cluster::controller() {
  if (!controller_) ask(std::vector<MetadataRequest::Topic>());
  return controller_.value();
}

int32_t Cluster::live_broker() {
  const int32_t otherwise = controller();
  for (const auto& [id, endpoint] : brokers_) {
    if (endpoint == preferred_) return id;
  }
  return otherwise;
}

std::vector<int32_t> Cluster::brokers() {
  controller();
  std::vector<int32_t> ids;
  for (const auto& [id, endpoint] : brokers_) ids.push_back(id);
  return ids;
}

}  // namespace klog
