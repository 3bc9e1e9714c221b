#pragma once

#include <memory>
#include <set>

#include "libklog/broker/handlers/call.h"
#include "libklog/metadata/store/metadata_cache.h"
#include "libklog/protocol/messages/leader_hint.h"

namespace klog {

/// Names the leader of each partition that a Produce or a Fetch has sought at the wrong broker, or in an
/// earlier epoch. Any thread may call it, and no call blocks.
class LeaderHints : public std::enable_shared_from_this<LeaderHints> {
 public:
  explicit LeaderHints(MetadataCache& cache) : cache_(cache) {}

  /// The hints are those of the moment of the reply. A reply that outlives this object gets none.
  template <typename Request>
  void add_to(Call<Request>& call) {
    if (call.version() < Request::first_version_with_hints) return;
    auto amendment = [weak = weak_from_this(), exchange = call.exchange,
                      is_by_id = call.is_by_id()](typename Request::Response& response) {
      if (const auto hints = weak.lock()) hints->fill_in(response, is_by_id, exchange->peer());
    };
    call.amendments.emplace_back(std::move(amendment));
  }

 private:
  template <typename Response>
  void fill_in(Response& response, bool is_by_id, const Peer& peer) const {
    std::set<BrokerId> named;
    for (auto& topic : response.topics) {
      for (auto& answer : topic.partitions) {
        if (answer.error != KafkaError::not_leader_or_follower &&
            answer.error != KafkaError::fenced_leader_epoch)
          continue;
        answer.current_leader = leader_of({topic.name, answer.partition}, is_by_id, answer.error);
        if (answer.current_leader) named.insert(answer.current_leader->broker);
      }
    }
    if (!named.empty()) response.leaders = addresses_of(named, peer);
  }

  std::optional<CurrentLeader> leader_of(const TopicPartition& asked, bool is_by_id, KafkaError error) const;
  LeaderAddresses addresses_of(const std::set<BrokerId>& brokers, const Peer& peer) const;

  MetadataCache& cache_;
};

}  // namespace klog
