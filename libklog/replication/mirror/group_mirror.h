#pragma once

#include <functional>
#include <memory>

#include "libklog/client/group_admin.h"
#include "libklog/replication/copy/source_groups.h"
#include "libklog/replication/mirror/mirror_context.h"

namespace klog {

/// Moves the groups at the destination forward to where they are at the source.
class GroupMirror {
 public:
  /// Returns the destination's offset for a source's commit, or nothing if the partition is not mirrored.
  using Translate = std::function<std::optional<Offset>(const TopicPartition& id, Offset committed)>;

  explicit GroupMirror(MirrorContext& context) : context_(context) {}

  /// Reads the source's commits, unless they are known not to have changed. Returns whether it has.
  bool read();
  const CommitsByGroup& commits() const { return commits_; }

  /// A group that cannot be moved is named, and stops no other.
  void store(const Translate& translate);
  /// Whether the last store() has left out a group.
  bool has_failed() const { return has_failed_; }

 private:
  bool read_directory();
  bool read_cluster(Cluster& cluster);
  void store_group(const std::string& group, const GroupOffsets& offsets, const Translate& translate);
  void note_failure(const Error& error);

  MirrorContext& context_;
  CommitsByGroup commits_;
  std::map<std::string, Positions> stored_;  ///< By group: the destination is known to have come this far.
  std::unique_ptr<GroupAdmin> admin_;
  bool has_failed_ = false;

  // For a source on a path.
  std::optional<DirectoryCommits> directory_;
  std::unique_ptr<Watcher> watcher_;
  // For a cluster: where its __consumer_offsets ended before it was last read whole.
  std::map<int32_t, Offset> ends_;
  bool may_ask_ends_ = true;
};

}  // namespace klog
