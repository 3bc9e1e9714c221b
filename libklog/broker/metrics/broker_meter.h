#pragma once

#include <map>
#include <mutex>
#include <string>

#include "libklog/net/metrics/latency.h"
#include "libklog/protocol/kafka_error.h"

namespace klog {

class MetricsPage;

/// Counts what a broker does. Any thread may call it.
class BrokerMeter {
 public:
  // `api` is the name in a request's Api.
  void note_request(std::string_view api, Latency::Clock::time_point began);
  void note_error(std::string_view api, KafkaError error);

  // Call these only for topics that exist, or clients could make the page grow without bound.
  void note_stored(const std::string& topic, int64_t bytes, int64_t records);
  void note_fetched(const std::string& topic, int64_t bytes, int64_t records);
  void note_replicated(const std::string& topic, int64_t bytes);
  /// Drops the counters of a deleted topic.
  void forget(const std::string& topic);

  Latency& syncs() { return syncs_; }

  void show(MetricsPage& page);

 private:
  struct Traffic {
    int64_t stored_bytes = 0;
    int64_t stored_records = 0;
    int64_t fetched_bytes = 0;
    int64_t fetched_records = 0;
    int64_t replicated_bytes = 0;
  };

  std::mutex mutex_;
  std::map<std::string_view, Latency> requests_;
  std::map<std::pair<std::string_view, KafkaError>, int64_t> errors_;
  std::map<std::string, Traffic> topics_;
  Latency syncs_;
};

/// Calls `note` with each error code in a response: its own, and those of its topics, partitions, groups and
/// resources.
template <typename Part, typename Note>
void for_each_error(const Part& part, const Note& note) {
  const auto descend = [&](const auto& parts) {
    for (const auto& inner : parts) for_each_error(inner, note);
  };
  if constexpr (requires { part.error; }) {
    if (part.error != KafkaError::none) note(part.error);
  }
  if constexpr (requires { part.topics.begin(); }) descend(part.topics);
  if constexpr (requires { part.partitions.begin(); }) descend(part.partitions);
  if constexpr (requires { part.groups.begin(); }) descend(part.groups);
  if constexpr (requires { part.resources.begin(); }) descend(part.resources);
  if constexpr (requires { part.transactions.begin(); }) descend(part.transactions);
  if constexpr (requires { part.markers.begin(); }) descend(part.markers);
}

}  // namespace klog
