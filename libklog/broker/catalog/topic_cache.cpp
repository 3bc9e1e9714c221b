#include "libklog/broker/catalog/topic_cache.h"

#include <set>

#include "libklog/format/file_names.h"

namespace klog {
namespace {

/// Kafka's topics and copies have the epochs of the cluster that they come from.
bool has_foreign_epochs(const Topic& topic, const Partition& first) {
  PartitionState state;
  succeeds([&] { state = first.state(); });
  return !topic.has_policy || first.belongs_to_kafka() || !state.topic_id.empty() ||
         state.role == Role::follower || state.leader_epoch > LeaderEpoch(0);
}

}  // namespace

TopicCache::Stamp TopicCache::stamp_of(const Path& path) const {
  const auto info = directory_.fs().info(path);
  return info ? Stamp(info->id, info->modified) : Stamp();
}

std::shared_ptr<const ServedTopic> TopicCache::find(const std::string& name) {
  if (!is_topic_name(name)) return nullptr;
  const Partition first = directory_.partition({name, 0});
  std::array stamps{stamp_of(directory_.topic_file(name)), stamp_of(directory_.entry(file_name::defaults)),
                    stamp_of(first.directory() / file_name::state)};
  if (stamps[0] == Stamp()) stamps[0] = stamp_of(directory_.path());  // Its partitions are all there is.
  {
    const std::lock_guard guard(mutex_);
    const auto known = entries_.find(name);
    if (known != entries_.end() && known->second.stamps == stamps) return known->second.served;
  }

  std::shared_ptr<const ServedTopic> served;
  if (const auto topic = directory_.find_topic(name)) {
    served = std::make_shared<ServedTopic>(ServedTopic{
        *topic, directory_.settings_of(*topic), LeaderEpoch(has_foreign_epochs(*topic, first) ? -1 : 0)});
  }
  keep(name, {stamps, served});
  return served;
}

void TopicCache::keep(const std::string& name, const Entry& found) {
  std::unique_lock guard(mutex_);
  const auto before = entries_.extract(name);
  if (found.served) entries_.emplace(name, found);
  guard.unlock();
  if (before && (!found.served || found.served->topic.id != before.mapped().served->topic.id)) gone_(name);
}

void TopicCache::review() {
  const std::vector<std::string> listed = directory_.topic_names();
  const std::set<std::string_view> present(listed.begin(), listed.end());
  std::vector<std::string> doubtful;
  {
    const std::lock_guard guard(mutex_);
    for (const auto& [name, entry] : entries_) {
      // Finding one of Kafka's takes a listing of its own, and only klog's can be made anew meanwhile.
      if (entry.served->topic.has_policy || !present.contains(name)) doubtful.push_back(name);
    }
  }
  for (const std::string& name : doubtful) succeeds([&] { find(name); });
}

}  // namespace klog
