#pragma once

#include <functional>
#include <map>

#include "libklog/client/remote/broker_link.h"
#include "libklog/client/target.h"
#include "libklog/protocol/messages/metadata.h"
#include "libklog/storage/topic/topic.h"

namespace klog {

/// Throws unless `error` is none: a Setback if another try may help.
void check_answer(KafkaError error, std::string_view subject, const std::optional<std::string>& message = {});

/// The entry of an answer to a request that named only one. A throttled client gets none.
template <typename Entry>
Entry& sole(std::vector<Entry>& entries) {
  if (entries.empty()) throw Setback("the server left the request unanswered");
  return entries.front();
}

/// Adds a partition to a request. Those of one topic must come one after the other.
template <typename Partition>
void add_partition(ByTopic<Partition>& topics, const std::string& topic, Partition partition) {
  if (topics.empty() || topics.back().name != topic) topics.push_back({topic});
  topics.back().partitions.push_back(std::move(partition));
}

inline int32_t wire_ms(Duration duration) { return static_cast<int32_t>(duration.count()); }

/// What a client knows of a cluster's brokers and leaders, and a link to each that it has called. Functions
/// that can throw a Setback belong inside retrying(). For one thread.
class Cluster {
 public:
  /// Connects to the first of the target's endpoints that answers, without retries.
  explicit Cluster(const Target& target);

  const ClientOptions& options() const { return address_.options; }
  const std::string& name() const { return name_; }

  /// Runs `attempt` again after each Setback, with fresh metadata, until the options' time is up.
  template <typename Attempt>
  auto retrying(Attempt attempt) {
    for (Outage outage;;) {
      try {
        return attempt();
      } catch (const Setback& setback) {
        if (wait_readable(-1, {note(setback, outage), interrupt_}) == WaitResult::interrupted)
          throw Error(setback.code(), setback.what());
      }
    }
  }

  /// Setbacks without a success between them.
  struct Outage {
    std::optional<Deadline> began = {};
    Duration pause{20};
  };
  /// Returns when to try again, or throws if the outage has lasted too long.
  Deadline note(const Setback& setback, Outage& outage);
  /// Once this descriptor is readable, nothing is tried twice.
  void stop_retrying_on(int interrupt) { interrupt_ = interrupt; }

  /// Asks anew for the topics that `target` selects: sorted, with the partitions that it selects, and without
  /// settings. A topic or partition that it names and that is missing is an ErrorCode::not_found.
  std::vector<Topic> topics(const Target& target);
  /// Asks anew.
  std::optional<Topic> find_topic(const std::string& name);
  [[noreturn]] void fail_no_topic(const std::string& name);

  const MetadataResponse::Partition& placement(const TopicPartition& id);
  int32_t leader_of(const TopicPartition& id);
  int32_t controller();
  std::vector<int32_t> brokers();
  /// For a broker that another answer than the metadata has named.
  void add_broker(int32_t id, const std::string& host, int32_t port);

  /// A link of the caller's own.
  BrokerLink connect(int32_t broker);

  /// The answer's Records are valid until the next call.
  template <typename Request>
  typename Request::Response call(int32_t broker, Request request, Duration patience = {},
                                  int interrupt = -1) {
    if (!links_.contains(endpoint_of(broker))) links_.emplace(endpoint_of(broker), connect(broker));
    return call_at(endpoint_of(broker), std::move(request), patience, interrupt);
  }

  template <typename Request>
  typename Request::Response call_any(Request request) {
    return call_at(any_endpoint(), std::move(request), {}, -1);
  }

 private:
  template <typename Request>
  typename Request::Response call_at(const Endpoint& endpoint, Request request, Duration patience,
                                     int interrupt) {
    try {
      return links_.at(endpoint).call(std::move(request), patience, interrupt);
    } catch (const Error&) {
      links_.erase(endpoint);
      throw;
    }
  }

  /// One that has a link.
  Endpoint any_endpoint();
  Endpoint endpoint_of(int32_t broker) const;
  std::string origin_of(int32_t broker) const;
  std::vector<Topic> ask(std::optional<std::vector<MetadataRequest::Topic>> topics);

  ClusterAddress address_;
  std::string name_;
  int interrupt_ = -1;
  std::map<Endpoint, BrokerLink> links_;
  std::map<int32_t, Endpoint> brokers_;
  std::optional<int32_t> controller_;
  std::map<TopicPartition, MetadataResponse::Partition> placements_;
  bool has_reached_broker_ = false;  ///< At the address that it advertises.
};

}  // namespace klog
