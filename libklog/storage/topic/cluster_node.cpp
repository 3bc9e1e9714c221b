#include "libklog/storage/topic/cluster_node.h"

namespace klog {

void refuse_cluster_node(const LogDirectory& directory) {
  if (!directory.is_cluster_node()) return;
  std::string url;
  for (const DirectoryEntry& entry : directory.fs().list(directory.path())) {
    const auto id = parse_partition_name(entry.name);
    if (id && url.empty()) succeeds([&] { url = directory.partition(*id).state().leader; });
  }
  fail(ErrorCode::not_permitted, "{} is a cluster's node; use {}", directory.path(),
       url.empty() ? "the URL of one of its brokers" : url);
}

}  // namespace klog
