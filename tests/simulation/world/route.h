#pragma once

#include "libklog/protocol/messages/find_coordinator.h"
#include "libklog/protocol/messages/metadata.h"
#include "tests/simulation/world/world.h"

namespace klog::test {

inline void check_no_error(KafkaError error) {
  if (error != KafkaError::none) throw RetriableError(describe(error));
}

template <typename Response>
const auto& only_answer_in(const Response& response) {
  return response.topics.at(0).partitions.at(0);
}

/// A client's connection to the one broker that it needs. After any failure the client looks that broker up
/// again, at a broker of chance's choosing, whose answer may be out of date.
class Route {
 public:
  Route(World& world, HostId host) : world_(world), host_(host) {}

  HostId broker() const { return broker_; }
  LeaderEpoch epoch() const { return epoch_; }
  BrokerLink to_any() { return world_.network.connect(host_, chance().pick(world_.machines).id()); }

  /// Like Kafka's clients, it ignores metadata from before an epoch that it knows.
  BrokerLink& to_leader_of(const TopicPartition& id) {
    if (link_) return *link_;
    const MetadataResponse metadata = to_any().call(MetadataRequest{{{{.name = id.topic}}}});
    check_no_error(metadata.topics.at(0).error);
    const MetadataResponse::Partition& found = metadata.topics[0].partitions.at(id.partition);
    check_no_error(found.leader_epoch < epoch_ ? KafkaError::leader_not_available : found.error);
    epoch_ = found.leader_epoch;
    return connect(found.leader);
  }

  BrokerLink& to_coordinator_of(const std::string& key, int8_t key_type = FindCoordinatorRequest::group_key) {
    if (link_) return *link_;
    const auto found =
        to_any().call(FindCoordinatorRequest{.key_type = key_type, .keys = {key}}).coordinators.at(0);
    check_no_error(found.error);
    return connect(found.node);
  }

  void disconnect() { link_.reset(); }
  /// Like disconnect(), but the connection stays open.
  BrokerLink take_link() { return std::exchange(link_, std::nullopt).value(); }

  /// Returns false, after a pause, if `exchange` has thrown a RetriableError.
  template <typename Exchange>
  bool attempt(Exchange exchange) {
    try {
      exchange();
      return true;
    } catch (const RetriableError& error) {
      if (link_) world_.trace.note("client {} at broker {}: {}", host_, broker_, error.what());
    }
    disconnect();
    scheduler().sleep(Duration(20) + chance().time_up_to(Duration(150)));
    return false;
  }

 private:
  BrokerLink& connect(HostId broker) {
    return link_.emplace(world_.network.connect(host_, broker_ = broker));
  }

  World& world_;
  const HostId host_;
  HostId broker_ = no_broker;
  LeaderEpoch epoch_{-1};
  std::optional<BrokerLink> link_;
};

}  // namespace klog::test
