#include "libklog/broker/handlers/topic_handlers.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {
namespace {

using enum KafkaError;
using PagedTopic = DescribeTopicPartitionsResponse::Topic;

/// Kafka's default of max.request.partition.size.limit.
constexpr int32_t max_partitions_on_page = 2000;

DescribeTopicPartitionsResponse::Partition paged_partition(int32_t number, const PartitionRecord& record,
                                                           const BrokerRoster& roster) {
  DescribeTopicPartitionsResponse::Partition shown{
      .partition = number,
      .leader = roster.brokers.contains(record.leader) ? record.leader : no_broker,
      .leader_epoch = record.epoch,
      .replicas = record.holders(),
      .in_sync = record.in_sync,
      .eligible = record.eligible};
  for (const PartitionRecord::Unsure& unsure : record.unsure) shown.last_eligible.push_back(unsure.broker);
  for (const BrokerId broker : shown.replicas) {
    if (!roster.brokers.contains(broker)) shown.offline.push_back(broker);
  }
  return shown;
}

/// Fills one response with topics, which come in the order of their names.
class PartitionPage {
 public:
  PartitionPage(MetadataCache& cache, const Notify& log, const Call<DescribeTopicPartitionsRequest>& call)
      : cache_(cache),
        log_(log),
        call_(call),
        is_for_all_(call.request.topics.empty()),
        room_(std::clamp(call.request.max_partitions, 1, max_partitions_on_page)) {}

  /// Adds the partitions from `first` on. If they do not all fit, it sets the response's cursor.
  void add(const std::string& name, int32_t first) {
    if (!may_describe(name)) {
      if (!is_for_all_) response.topics.push_back({topic_authorization_failed, name});
      return;
    }
    if (room_ == 0) {
      response.next = PageCursor{name, 0};
      return;
    }
    PagedTopic answer{.name = name, .operations = call_.authorized_operations(ResourceKind::topic, name)};
    answer.error = attempt(log_, RetryAs::metadata_request, [&] { fill(answer, first); }).error;
    const bool has_gone = is_for_all_ && answer.error == unknown_topic_or_partition;
    if (!has_gone) response.topics.push_back(std::move(answer));
  }

  DescribeTopicPartitionsResponse response;

 private:
  /// Only a topic that the client has named is logged as denied.
  bool may_describe(const std::string& name) const {
    if (!call_.permits) return true;
    return is_for_all_ ? call_.permits->has(AccessOperation::describe, ResourceKind::topic, name)
                       : call_.permits->grant(AccessOperation::describe, ResourceKind::topic, name);
  }

  void fill(PagedTopic& answer, int32_t first) {
    refusing_with(invalid_topic, [&] { check_topic_name(answer.name); });
    answer.is_internal = is_coordinator_topic(answer.name);
    const auto topic = cache_.get(answer.name);
    const auto roster = cache_.roster();
    answer.id = cache_.id_of(*topic);
    for (const int32_t number : topic->topic.partitions) {
      if (number < first) continue;
      if (room_ == 0) {
        response.next = PageCursor{answer.name, number};
        return;
      }
      answer.partitions.push_back(paged_partition(number, topic->partition(number), *roster));
      --room_;
    }
  }

  MetadataCache& cache_;
  const Notify& log_;
  const Call<DescribeTopicPartitionsRequest>& call_;
  const bool is_for_all_;
  int32_t room_;
};

/// Sorted, and each only once.
std::vector<std::string> names_to_page(MetadataCache& cache, const DescribeTopicPartitionsRequest& request) {
  if (request.topics.empty()) return cache.topic_names();
  std::vector<std::string> names;
  for (const auto& topic : request.topics) names.push_back(topic.name);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

}  // namespace

DescribeTopicPartitionsResponse handle(MetadataCache& cache, const Notify& log,
                                       const Call<DescribeTopicPartitionsRequest>& call) {
  const DescribeTopicPartitionsRequest& request = call.request;
  const std::vector<std::string> names = names_to_page(cache, request);
  const PageCursor start = request.cursor.value_or(PageCursor());
  PartitionPage page(cache, log, call);
  const bool starts_elsewhere =
      request.cursor && !request.topics.empty() && !std::ranges::binary_search(names, start.topic);
  if (starts_elsewhere || start.partition < 0) {
    for (const auto& topic : request.topics) page.response.topics.push_back({invalid_request, topic.name});
    return std::move(page.response);
  }
  for (auto name = std::ranges::lower_bound(names, start.topic); name != names.end() && !page.response.next;
       ++name) {
    page.add(*name, *name == start.topic ? start.partition : 0);
  }
  return std::move(page.response);
}

}  // namespace klog
