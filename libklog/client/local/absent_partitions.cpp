#include "libklog/client/local/absent_partitions.h"

#include <fmt/ranges.h>

#include "libklog/client/local/local_target.h"

namespace klog {
namespace {

/// A stray directory may have any number in its name, so the search has a bound.
constexpr size_t max_absent_listed = 20;

std::vector<int32_t> absent_numbers(const LogDirectory& directory, const Topic& topic, const Target& target) {
  std::vector<int32_t> absent;
  for (int32_t number = target.partition.value_or(0);
       number < topic.partition_count() && target.selects({topic.name, number}) &&
       absent.size() <= max_absent_listed;
       ++number) {
    if (!directory.fs().exists(directory.partition({topic.name, number}).directory()))
      absent.push_back(number);
  }
  return absent;
}

}  // namespace

std::vector<std::string> describe_absent_partitions(FileSystem& fs, const Target& target) {
  if (target.cluster || target.kind == Target::Kind::copy || target.kind == Target::Kind::file) return {};
  const LocalTarget local(fs, target);
  const LogDirectory& directory = local.directory();
  const bool is_node = directory.is_cluster_node();
  if (!is_node && !fs.exists(directory.entry(file_name::kafka_meta))) return {};
  // Reading one partition must not depend on a file outside it.
  if (target.kind == Target::Kind::partition && fs.exists(target.path)) return {};

  std::vector<std::string> sentences;
  for (const std::string& name : local.topic_names()) {
    const auto topic = target.hides(name) ? std::nullopt : directory.find_topic(name);
    const std::vector<int32_t> absent =
        topic ? absent_numbers(directory, *topic, target) : std::vector<int32_t>();
    if (absent.empty()) continue;
    std::vector<std::string> names;
    for (const int32_t number : absent) names.push_back(fmt::format("{}", TopicPartition{name, number}));
    if (names.size() > max_absent_listed) names.back() = "and more";
    sentences.push_back(fmt::format("{} does not hold {}; to read all of {}, use the cluster's URL",
                                    directory.path(), fmt::join(names, ", "), name));
  }
  return sentences;
}

}  // namespace klog
