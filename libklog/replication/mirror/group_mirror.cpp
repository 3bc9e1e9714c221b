#include "libklog/replication/mirror/group_mirror.h"

namespace klog {

bool GroupMirror::read() {
  Cluster* cluster = context_.source.cluster();
  return cluster != nullptr ? read_cluster(*cluster) : read_directory();
}

bool GroupMirror::read_directory() {
  const Path& path = context_.source.place().path;
  if (!directory_) {
    directory_.emplace(LogDirectory(context_.fs, path));
    if (!context_.options.once) {
      watcher_ = context_.fs.watcher(context_.options.notify);
      watcher_->watch(path);
    }
  } else if (watcher_) {
    for (const Path& changed : watcher_->wait({Deadline()})) directory_->note_change(changed);
  }
  if (!directory_->has_changed()) return false;
  commits_ = directory_->read(watcher_.get(), [&](const Error& error) { note_failure(error); });
  return true;
}

bool GroupMirror::read_cluster(Cluster& cluster) {
  std::map<int32_t, Offset> ends;
  if (may_ask_ends_ && !context_.options.once) {
    // Without the ends, all groups are read each time.
    if (const auto error = error_from([&] { ends = ask_ends_of_commits(cluster); })) {
      may_ask_ends_ = error->code() != ErrorCode::not_permitted;
      cluster.forget_leaders();
    }
  }
  if (std::exchange(ends_, ends) == ends && !ends.empty()) return false;
  commits_ = read_all_commits(cluster, [&](const Error& error) {
    ends_.clear();
    note_failure(error);
  });
  return true;
}

void GroupMirror::store(const Translate& translate) {
  has_failed_ = false;
  context_.look_for_opposite_mirrors();
  std::erase_if(stored_, [&](const auto& entry) { return !commits_.contains(entry.first); });
  for (const auto& entry : commits_) {
    const auto error = MirrorContext::failure_of([&] { store_group(entry.first, entry.second, translate); });
    if (!error) continue;
    has_failed_ = true;
    note_failure(error->within(fmt::format("the group {} is not moved", quote(entry.first))));
  }
}

void GroupMirror::store_group(const std::string& group, const GroupOffsets& offsets,
                              const Translate& translate) {
  Positions wanted;
  GroupAdmin::Metadata metadata;
  for (const auto& [id, commit] : offsets) {
    if (commit.offset < Offset(0)) continue;
    const std::optional<Offset> offset = translate(id, commit.offset);
    if (!offset) continue;
    const TopicPartition copy{context_.destination_of(id.topic), id.partition};
    wanted[copy] = *offset;
    metadata[copy] = commit.metadata;
  }
  if (wanted == stored_[group]) return;
  const auto forward_from = [&](const Positions& committed) {
    Positions moves = wanted;
    std::erase_if(moves, [&](const auto& move) {
      const auto there = committed.find(move.first);
      return there != committed.end() && there->second >= move.second;
    });
    return moves;
  };
  if (!admin_) admin_ = make_group_admin(context_.fs, context_.destination.place(), context_.options.notify);
  // The change is refused while the group has members, which is no problem if it is far enough.
  if (!forward_from(admin_->committed(group)).empty())
    admin_->alter_with_metadata(group, forward_from, metadata);
  stored_[group] = wanted;
}

/// A mirror that follows tries again, so only a single run has fallen short.
void GroupMirror::note_failure(const Error& error) {
  if (!context_.options.once) return context_.options.notify(error.what());
  const bool is_damage = error.code() == ErrorCode::damaged;
  context_.report(Error(is_damage ? ErrorCode::damaged : ErrorCode::condition_failed, error.what()));
}

}  // namespace klog
