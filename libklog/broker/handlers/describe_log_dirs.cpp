#include "libklog/broker/handlers/node_handlers.h"
#include "libklog/broker/metrics/disk_usage.h"
#include "libklog/protocol/api_error.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {
namespace {

/// Lists the replicas of this broker. One that has no directory yet counts as empty. One whose directory is
/// lost is left out.
ByTopic<DescribeLogDirsResponse::Partition> partition_sizes(const LogDirectory& directory,
                                                            MetadataCache& cache,
                                                            const PartitionFilter& is_asked_for) {
  ByTopic<DescribeLogDirsResponse::Partition> sizes;
  const BrokerId self = cache.roster()->self.id;
  for (const std::string& name : is_asked_for.topics([&] { return cache.topic_names(); })) {
    const auto topic = cache.find(name);
    if (!topic) continue;
    for (const int32_t number : topic->topic.partitions) {
      if (!is_asked_for({name, number}) || !topic->partition(number).is_holder(self)) continue;
      const PartitionDirectory partition = directory.partition({name, number});
      best_effort("the response has no error for one partition", [&] {
        if (find_lost_directory(partition)) return;
        add_partition(sizes, name, DescribeLogDirsResponse::Partition{number, size_of_segments(partition)});
      });
    }
  }
  return sizes;
}

}  // namespace

std::string path_for_clients(const LogDirectory& directory) {
  std::error_code ignored;
  return std::filesystem::absolute(directory.path(), ignored).native();
}

DescribeLogDirsResponse handle(const LogDirectory& directory, MetadataCache& cache, const Notify& log,
                               const Call<DescribeLogDirsRequest>& call) {
  std::error_code ignored;
  DescribeLogDirsResponse::Directory answer{.path = path_for_clients(directory)};
  answer.error = attempt(log, [&] {
                   answer.topics = partition_sizes(directory, cache, PartitionFilter(call.request.topics));
                 }).error;
  const std::filesystem::space_info space = std::filesystem::space(directory.path(), ignored);
  answer.total_bytes = static_cast<int64_t>(space.capacity);
  answer.usable_bytes = static_cast<int64_t>(space.available);
  return {.directories = {std::move(answer)}};
}

}  // namespace klog
