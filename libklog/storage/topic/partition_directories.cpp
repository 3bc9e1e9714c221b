#include "libklog/storage/topic/partition_directories.h"

#include "libklog/base/text.h"
#include "libklog/format/envelope.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/format/transaction_state.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

constexpr int64_t mark_version = 1;

Path growth_mark(const LogDirectory& directory, std::string_view topic) {
  return directory.entry(fmt::format("{}{}", topic, suffix::growth_mark));
}

Path used_partitions_file(const LogDirectory& directory, std::string_view topic) {
  return directory.entry(fmt::format("{}{}", topic, suffix::used_partitions));
}

/// Nothing if there is no such file.
std::optional<Properties> read_mark(const LogDirectory& directory, const Path& path) {
  const auto text = read_whole_file(directory.fs(), path);
  if (!text) return std::nullopt;
  return parse_file(path, [&] {
    Properties mark = parse_properties(*text);
    check_format_version(parse_integer<int64_t>(mark["version"]).value_or(0), mark_version);
    return mark;
  });
}

/// The numbers, with commas between them. A list that an earlier topic of this name has left counts as empty.
std::string used_partitions(const LogDirectory& directory, std::string_view topic,
                            const std::string& topic_id) {
  Properties mark = read_mark(directory, used_partitions_file(directory, topic)).value_or(Properties());
  return mark["id"] == topic_id ? mark["partitions"] : "";
}

bool lists_number(std::string_view list, int32_t number) {
  return fmt::format(",{},", list).find(fmt::format(",{},", number)) != std::string::npos;
}

bool has_had_directory(const LogDirectory& directory, const TopicPartition& id, const std::string& topic_id) {
  if (is_coordinator_topic(id.topic))
    return lists_number(used_partitions(directory, id.topic, topic_id), id.partition);
  return id.partition < first_announced_partition(directory, id.topic).value_or(INT32_MAX);
}

/// The id of the topic whose file counts this partition.
std::optional<std::string> counting_topic(const LogDirectory& directory, const TopicPartition& id) {
  if (!directory.fs().exists(directory.topic_file(id.topic))) return std::nullopt;
  const auto topic = directory.find_topic(id.topic);
  if (!topic || !topic->has_policy || !topic->has_partition(id.partition)) return std::nullopt;
  return topic->id;
}

}  // namespace

bool is_coordinator_topic(std::string_view name) {
  return name == offsets_topic || name == transaction_state_topic;
}

bool is_dangling_link(FileSystem& fs, const Path& path) { return fs.link_target(path) && !fs.exists(path); }

std::optional<Damage> find_lost_directory(const PartitionDirectory& partition) {
  FileSystem& fs = partition.fs();
  const Path& path = partition.directory();
  if (partition.is_lone_file() || fs.exists(path)) return std::nullopt;
  if (const auto target = fs.link_target(path); target && !fs.exists(path)) {
    return Damage{
        path, {}, {}, {}, fmt::format("the partition is a link to {}, which is not there", *target)};
  }

  const LogDirectory directory(fs, parent_of(path));
  const TopicPartition& id = partition.id();
  // A cluster's node and a Kafka broker hold only the partitions that their cluster gives them.
  if (directory.is_cluster_node() || directory.belongs_to_kafka()) return std::nullopt;
  // In this order, neither a creation nor a deletion that runs meanwhile looks like a loss.
  const auto topic_id = counting_topic(directory, id);
  if (!topic_id || !has_had_directory(directory, id, *topic_id) || fs.exists(path) ||
      counting_topic(directory, id) != topic_id)
    return std::nullopt;
  return Damage{path, {}, {}, {}, "the partition's directory is missing"};
}

/// An empty mark stands for partition 0.
std::optional<int32_t> first_announced_partition(const LogDirectory& directory, std::string_view topic) {
  auto mark = read_mark(directory, growth_mark(directory, topic));
  return mark ? std::optional(parse_integer<int32_t>((*mark)["first"]).value_or(0)) : std::nullopt;
}

void announce_partitions(const LogDirectory& directory, std::string_view topic, int32_t first) {
  if (is_coordinator_topic(topic) || directory.is_cluster_node()) return;
  FileSystem& fs = directory.fs();
  const Path mark = growth_mark(directory, topic);
  first = std::min(first, first_announced_partition(directory, topic).value_or(first));
  if (first > 0)
    return replace_whole_file(fs, mark, fmt::format("version={}\nfirst={}\n", mark_version, first));
  fs.remove(mark);
  fs.open(mark, OpenMode::create);
  fs.sync_directory(directory.path());
}

void note_used_partition(const LogDirectory& directory, const Topic& topic, int32_t number) {
  if (directory.is_cluster_node() || directory.belongs_to_kafka()) return;
  const std::string used = used_partitions(directory, topic.name, topic.id);
  if (lists_number(used, number)) return;
  directory.fs().sync_directory(directory.path());
  replace_whole_file(directory.fs(), used_partitions_file(directory, topic.name),
                     fmt::format("version={}\nid={}\npartitions={}{}{}\n", mark_version, topic.id, used,
                                 used.empty() ? "" : ",", number));
}

void forget_announced_partitions(const LogDirectory& directory, std::string_view topic) {
  directory.fs().remove(is_coordinator_topic(topic) ? used_partitions_file(directory, topic)
                                                    : growth_mark(directory, topic));
}

}  // namespace klog
