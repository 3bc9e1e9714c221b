#include "libklog/cluster/follower/group_mirror.h"

#include "libklog/storage/partition/log_bounds.h"

namespace klog {

GroupMirror::Snapshot GroupMirror::fetch() {
  if (!source_groups_) source_groups_ = make_group_admin(directory_.fs(), source_, notify_);
  Snapshot snapshot;
  for (const std::string& name : source_groups_->names()) snapshot[name] = source_groups_->committed(name);
  return snapshot;
}

void GroupMirror::store(const Snapshot& snapshot, const std::function<bool(const TopicPartition&)>& is_copied,
                        const std::function<void(const Error&)>& failed) {
  const auto groups =
      make_group_admin(directory_.fs(), parse_as_directory(directory_.path().native()), notify_);
  std::erase_if(stored_, [&](const auto& entry) { return !snapshot.contains(entry.first); });
  for (const auto& [name, committed] : snapshot) {
    if (stored_[name] == committed) continue;
    try {
      Positions wanted;
      for (const auto& [id, offset] : committed) {
        if (is_copied(id)) wanted[id] = std::min(offset, find_log_end(directory_.partition(id)).offset);
      }
      if (!std::ranges::includes(groups->committed(name), wanted))
        groups->alter(name, [&](const Positions&) { return wanted; });
      stored_[name] = std::move(wanted);
    } catch (const Error& error) {
      failed(error);
    }
  }
}

}  // namespace klog
