#include <set>

#include "libklog/broker/handlers/data_path.h"
#include "libklog/broker/handlers/pending_reply.h"

namespace klog {
namespace {

/// Returns nothing for the last offset in tiered storage, where klog has none.
std::optional<OffsetQuery::Kind> kind_of(Timestamp time, int16_t version) {
  using enum OffsetQuery::Kind;
  using Request = ListOffsetsRequest;
  if (time == Request::latest) return latest;
  if (time == Request::earliest || (time == Request::earliest_local && version >= 8)) return earliest;
  if (time == Request::largest_timestamp && version >= 7) return largest_timestamp;
  if (time == Request::latest_tiered && version >= 9) return std::nullopt;
  if (time < Timestamp()) refuse(KafkaError::unsupported_version, "unknown special time");
  return first_at_time;
}

/// Leaves each partition in the request once, and returns those that it had more often.
std::set<TopicPartition> take_repeated_partitions(ListOffsetsRequest& request) {
  std::set<std::pair<std::string_view, int32_t>> seen;
  std::set<TopicPartition> repeated;
  for (auto& topic : request.topics) {
    std::erase_if(topic.partitions, [&](const auto& asked) {
      if (seen.emplace(topic.name, asked.partition).second) return false;
      repeated.insert({topic.name, asked.partition});
      return true;
    });
  }
  return repeated;
}

}  // namespace

void handle(DataPath& path, Call<ListOffsetsRequest> call) {
  LeaderFinder leaders(path);
  const int16_t version = call.version();
  const bool only_committed = call.request.only_committed;
  const std::set<TopicPartition> repeated = take_repeated_partitions(call.request);
  answer_each_partition(
      std::move(call), path.log, [&](const std::string& topic, const auto& asked, auto answer) {
        if (!repeated.empty() && repeated.contains(TopicPartition{topic, asked.partition}))
          refuse(KafkaError::invalid_request, "the request has this partition more than once");
        const std::optional<OffsetQuery::Kind> kind = kind_of(asked.time, version);
        const auto partition = leaders.leader(topic, asked.partition, asked.current_leader_epoch);
        const auto take = [answer](const Outcome& outcome, const ListedOffset& found) {
          answer->error = outcome.error;
          answer->offset = found.offset;
          answer->time = found.time;
          answer->leader_epoch = found.epoch;
        };
        if (kind) {
          partition->list_offset({*kind, asked.time, only_committed}, take);
        } else {
          take(Outcome(), ListedOffset());
        }
      });
}

}  // namespace klog
