#include <set>

#include "libklog/broker/handlers/handlers.h"
#include "libklog/client/admin.h"

namespace klog {

DescribeLogDirsResponse handle(Broker& broker, const Call<DescribeLogDirsRequest>& call) {
  const auto& asked = call.request.topics;
  std::set<TopicPartition> wanted;
  for (const PerTopic<int32_t>& topic : asked.value_or(ByTopic<int32_t>())) {
    for (const int32_t number : topic.partitions) wanted.insert({topic.name, number});
  }
  std::error_code ignored;
  DescribeLogDirsResponse::Directory answer{.path =
                                                std::filesystem::absolute(broker.directory.path(), ignored)};
  answer.error = attempt(broker.log, [&] {
                   const Path& path = broker.directory.path();
                   const auto admin = make_admin(
                       broker.directory.fs(),
                       {.kind = Target::Kind::directory, .path = path, .log_directory = path}, broker.log);
                   for (const Topic& topic : admin->topics()) {
                     PerTopic<DescribeLogDirsResponse::Partition> sizes{topic.name};
                     for (const int32_t number : topic.partitions) {
                       if (!asked || wanted.contains({topic.name, number}))
                         succeeds([&] {
                           sizes.partitions.push_back({number, admin->describe({topic.name, number}).bytes});
                         });
                     }
                     if (!sizes.partitions.empty()) answer.topics.push_back(std::move(sizes));
                   }
                 }).error;
  const std::filesystem::space_info space = std::filesystem::space(broker.directory.path(), ignored);
  answer.total_bytes = static_cast<int64_t>(space.capacity);
  answer.usable_bytes = static_cast<int64_t>(space.available);
  return {.directories = {std::move(answer)}};
}

}  // namespace klog
