#include "libklog/storage/topic/node_file.h"

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/format/envelope.h"
#include "libklog/format/file_names.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

constexpr int64_t node_file_version = 1;
constexpr Duration confirmation_lasts = std::chrono::minutes(2);

template <typename Integer>
Integer number_in(std::string_view text, std::string_view name) {
  const auto number = parse_integer<Integer>(text);
  if (!number) fail(ErrorCode::damaged, "{} cannot be {}", name, quote(text));
  return *number;
}

NodeFile parse(Bytes text) {
  Properties lines = parse_properties(text);
  check_format_version(number_in<int64_t>(lines["version"], "version"), node_file_version);
  NodeFile node{lines["cluster"], number_in<int32_t>(lines["broker"], "broker"), lines["disk"],
                number_in<uint64_t>(lines["stamp"], "stamp"), lines["importing"] == "true"};
  if (node.cluster_id.empty() || node.disk_id.empty())
    fail(ErrorCode::damaged, "cluster=... or disk=... is missing");
  for (const auto& [name, url] : lines) {
    if (std::string_view id = name; take_prefix(id, "url.")) node.urls[number_in<int32_t>(id, name)] = url;
  }
  return node;
}

}  // namespace

std::optional<NodeFile> NodeFile::read(const LogDirectory& directory) {
  const Path path = directory.entry(file_name::node);
  const auto text = read_whole_file(directory.fs(), path);
  if (!text) return std::nullopt;
  return parse_file(path, [&] { return parse(*text); });
}

void NodeFile::write(const LogDirectory& directory) const {
  std::string text = fmt::format("version={}\ncluster={}\nbroker={}\ndisk={}\nstamp={}\nimporting={}\n",
                                 node_file_version, cluster_id, broker, disk_id, cache_stamp, is_importing);
  for (const auto& [id, url] : urls) text += fmt::format("url.{}={}\n", id, url);
  const Path path = directory.entry(file_name::node);
  replace_whole_file(directory.fs(), path, text, path.native() + ".tmp");
}

void NodeFile::confirm(const LogDirectory& directory) {
  directory.fs().open(directory.entry(file_name::node), OpenMode::write)->set_modified(wall_clock());
}

void refuse_on_cluster_node(const LogDirectory& directory) {
  if (auto node = NodeFile::read(directory)) {
    fail(ErrorCode::not_permitted,
         "{} is broker {} of a cluster, which takes changes only over the network; use {}", directory.path(),
         node->broker, node->urls[node->broker]);
  }
}

void check_settings_are_current(const LogDirectory& directory) {
  const auto file = directory.fs().info(directory.entry(file_name::node));
  if (!file || wall_clock() - file->modified < confirmation_lasts) return;
  fail(ErrorCode::condition_failed,
       "{} is a node of a cluster, and its klog-serve has not confirmed the topics' settings for {}; start "
       "it, and see "
       "that it reaches ZooKeeper",
       directory.path(), format_duration(std::chrono::floor<Duration>(wall_clock() - file->modified)));
}

}  // namespace klog
