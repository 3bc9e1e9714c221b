#include "libklog/broker/config.h"

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/metadata/model/placement.h"
#include "libklog/storage/topic/broker_names.h"
#include "libklog/storage/topic/setting_catalog.h"

namespace klog {
namespace {

using NamePair = std::pair<std::string_view, std::string_view>;

/// Names the plain settings once, for reading and for showing.
template <typename Config, typename Visit>
void visit_settings(Config& config, Visit visit) {
  visit("auto.create.topics.enable", config.topics.creates_topics);
  visit("broker.id", config.node_id);
  visit("connections.max.idle.ms", config.server.max_idle);
  visit("default.replication.factor", config.topics.default_replicas);
  visit("delete.topic.enable", config.topics.deletes_topics);
  visit("fetch.max.bytes", config.max_fetch_bytes);
  visit("group.consumer.heartbeat.interval.ms", config.groups.consumer_heartbeat_interval);
  visit("group.consumer.session.timeout.ms", config.groups.consumer_session_timeout);
  visit("group.initial.rebalance.delay.ms", config.groups.initial_rebalance_delay);
  visit("group.max.session.timeout.ms", config.groups.max_session_timeout);
  visit("group.min.session.timeout.ms", config.groups.min_session_timeout);
  visit("leader.return.delay.ms", config.cluster.member.settling_time);
  visit("max.connections", config.server.max_connections);
  visit("max.incremental.fetch.session.cache.bytes", config.fetch_sessions.bytes);
  visit("max.incremental.fetch.session.cache.slots", config.fetch_sessions.slots);
  visit("max.partitions", config.topics.max_partitions);
  visit("node.id", config.node_id);
  visit("queued.max.request.bytes", config.server.max_queued_bytes);
  visit("replica.lag.time.max.ms", config.cluster.max_lag);
  visit("scrub.bytes.per.second", config.cluster.scrub_rate);
  visit("scrub.interval.ms", config.cluster.scrub_interval);
  visit("socket.request.max.bytes", config.server.max_request_bytes);
  visit("transaction.max.timeout.ms", config.transactions.max_timeout);
  visit("transaction.orphan.check.interval.ms", config.transactions.orphan_check_interval);
  visit("transactional.id.expiration.ms", config.transactions.id_expiration);
  visit("zookeeper.connection.timeout.ms", config.cluster.member.connect_timeout);
  visit("zookeeper.session.timeout.ms", config.cluster.member.zookeeper.session_timeout);
}

void parse_into(bool& flag, std::string_view text) {
  flag = to_lower(text) == "true";
  if (!flag && to_lower(text) != "false")
    fail(ErrorCode::invalid_argument, "{} is neither true nor false", quote(text));
}

void parse_into(int32_t& id, std::string_view text) {
  id = parse_integer<int32_t>(text).value_or(-1);
  if (id < 0) fail(ErrorCode::invalid_argument, "{} is not a whole number from 0 up", quote(text));
}

void parse_into(int64_t& amount, std::string_view text) {
  amount = parse_size(text);
  if (amount < 1 || amount > INT32_MAX)
    fail(ErrorCode::invalid_argument, "{} is not from 1 to {}", quote(text), INT32_MAX);
}

void parse_into(Duration& duration, std::string_view text) {
  const auto ms = parse_integer<uint32_t>(text);
  duration = ms ? Duration(*ms) : parse_duration(text);
}

/// A broker also takes some durations in hours or minutes. The finer unit wins, and its name sorts later.
std::pair<std::string, std::string> in_milliseconds(std::string_view name, std::string_view value) {
  for (const auto& [ending, unit] : {NamePair{".hours", "h"}, NamePair{".minutes", "m"}}) {
    if (!name.starts_with("log.") || !name.ends_with(ending)) continue;
    name.remove_suffix(ending.size());
    return {fmt::format("{}.ms", name), value == "-1" ? "-1" : fmt::format("{}{}", value, unit)};
  }
  return {std::string(name), std::string(value)};
}

Properties values_of(const BrokerConfig& config) {
  const std::string usual = config.is_in_cluster() ? fmt::to_string(usual_replicas) : "1";
  Properties shown{{"offsets.topic.replication.factor", usual},
                   {"transaction.state.log.replication.factor", usual}};
  visit_settings(config, [&]<typename Field>(std::string_view name, const Field& field) {
    if constexpr (std::is_same_v<Field, Duration>) {
      shown[std::string(name)] = fmt::to_string(field.count());
    } else {
      shown[std::string(name)] = fmt::format("{}", field);
    }
  });
  if (config.topics.default_replicas == 0 || !config.is_in_cluster())
    shown["default.replication.factor"] = usual;
  return shown;
}

/// Lists the kafka:// listeners as Kafka does, which knows no others. Each is named by its security protocol,
/// and from the second on also by its number. `describe` gives what follows the name.
template <typename Describe>
std::string listener_list(const std::vector<Endpoint>& endpoints, std::string_view protocol,
                          Describe describe) {
  std::vector<std::string> listed;
  for (const Endpoint& endpoint : endpoints) {
    if (endpoint.transport != Transport::kafka) continue;
    const std::string number = listed.empty() ? "" : fmt::format("_{}", listed.size() + 1);
    listed.push_back(fmt::format("{}{}:{}", protocol, number, describe(endpoint)));
  }
  return fmt::format("{}", fmt::join(listed, ","));
}

}  // namespace

std::vector<std::string> BrokerConfig::names() {
  std::vector<std::string> names = SecurityConfig::names();
  names.insert(names.end(), {"zookeeper.connect", "zookeeper.digest"});
  const BrokerConfig any;
  visit_settings(any, [&](std::string_view name, const auto& /*field*/) { names.emplace_back(name); });
  for (const Setting& setting : all_settings()) {
    std::string name = broker_name_of(setting.name);
    if (topic_setting_of(name)) names.push_back(std::move(name));
  }
  return names;
}

bool BrokerConfig::set(std::string_view name, std::string_view value) {
  const auto [plain_name, plain_value] = in_milliseconds(name, value);
  if (const auto setting = topic_setting_of(plain_name)) {
    topic_defaults[std::string(*setting)] = normalize_setting(*setting, plain_value, SettingScope::directory);
    return true;
  }
  if (name == "zookeeper.digest") {  // A secret, so it is not among those that are shown.
    if (value.find(':') == std::string_view::npos)
      fail(ErrorCode::invalid_argument, "{} is USER:PASSWORD", name);
    cluster.member.zookeeper.digest = value;
    return true;
  }
  bool is_known = name == "zookeeper.connect";
  try {
    if (is_known) cluster.member.zookeeper.parse(value);
    visit_settings(*this, [&](std::string_view known, auto& field) {
      if (known != name) return;
      parse_into(field, value);
      is_known = true;
    });
  } catch (const Error& error) {
    throw error.within(name);
  }
  return is_known;
}

DescribedSettings BrokerConfig::describe(const std::string& directory, const std::vector<Endpoint>& bound,
                                         const std::vector<Endpoint>& advertised) const {
  const Properties built_in = values_of(BrokerConfig());
  DescribedSettings described;
  for (const auto& [name, value] : values_of(*this)) {
    described.push_back({name, value, true,
                         value == built_in.at(name) ? SettingSource::built_in : SettingSource::config_file});
  }
  const auto add = [&](const char* name, const std::string& value) {
    described.push_back({name, value, true, SettingSource::config_file});
  };
  const std::string_view protocol = security.protocol();
  const auto address = [](const Endpoint& endpoint) {
    const std::string url = endpoint.url();
    return url.substr(url.find("//"));
  };
  add("advertised.listeners", listener_list(advertised, protocol, address));
  add("listener.security.protocol.map",
      listener_list(bound, protocol, [&](const Endpoint& /*endpoint*/) { return protocol; }));
  add("listeners", listener_list(bound, protocol, address));
  add("log.dirs", directory);
  return described;
}

}  // namespace klog
