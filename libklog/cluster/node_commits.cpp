#include "libklog/cluster/node_commits.h"

#include "libklog/client/remote/cluster_address.h"
#include "libklog/client/remote/remote_group.h"
#include "libklog/cluster/follower/following.h"
#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/topic/node_file.h"

namespace klog {
namespace {

/// Retention comes again soon, and a server that is to stop waits for it.
constexpr Duration patience_with_coordinator{3000};

ClientSecurity security_of_node(const LogDirectory& directory) {
  const Path path = directory.entry(file_name::following);
  const auto file = read_whole_file(directory.fs(), path);
  const auto following = parse_file(path, [&] { return Following::decode(file.value_or("")); });
  ClientSecurity security;
  if (!following || following->key_file.empty()) return security;
  security.curve = CurveKeyPair::load(following->key_file);
  for (const auto& [broker, key] : following->leader_keys) security.server_keys.push_back(key);
  return security;
}

UnreadRecords::Commits ask_coordinator(const LogDirectory& directory, const std::string& group) {
  NodeFile node = NodeFile::read(directory).value_or(NodeFile());
  const ClientOptions options{.connect_timeout = patience_with_coordinator,
                              .retry_for = patience_with_coordinator,
                              .request_timeout = patience_with_coordinator,
                              .security = security_of_node(directory)};
  Cluster cluster(parse_url(directory.fs(), node.urls[node.broker], options));
  return RemoteGroup(cluster, group).committed();
}

}  // namespace

UnreadRecords unread_records_in(const LogDirectory& directory) {
  if (!directory.is_cluster_node()) return UnreadRecords(directory);
  return UnreadRecords([directory](const std::string& group) { return ask_coordinator(directory, group); });
}

}  // namespace klog
