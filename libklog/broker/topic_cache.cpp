#include "libklog/broker/topic_cache.h"

#include "libklog/base/escape.h"
#include "libklog/broker/refusal.h"

namespace klog {

TopicCache::Stamp TopicCache::stamp_of(const Path& path) const {
  const auto info = directory_.fs().info(path);
  return info ? Stamp(info->id, info->modified) : Stamp();
}

std::shared_ptr<const ServedTopic> TopicCache::find(const std::string& name) {
  if (!is_topic_name(name)) return nullptr;
  Entry fresh{stamp_of(directory_.topic_file(name)), stamp_of(directory_.entry(file_name::defaults)),
              nullptr};
  if (fresh.topic_file == Stamp())
    fresh.topic_file = stamp_of(directory_.path());  // Its partitions are all there is.
  {
    const std::lock_guard guard(mutex_);
    const auto known = entries_.find(name);
    if (known != entries_.end()) {
      if (known->second.topic_file == fresh.topic_file && known->second.defaults_file == fresh.defaults_file)
        return known->second.served;
      entries_.erase(known);
    }
  }
  const auto topic = directory_.find_topic(name);
  if (!topic) return nullptr;
  Properties given = topic->settings;
  given.merge(directory_.defaults());
  const bool is_kafkas = !topic->has_policy || directory_.partition({name, 0}).belongs_to_kafka();
  fresh.served = std::make_shared<ServedTopic>(ServedTopic{*topic, directory_.settings_of(*topic),
                                                           given["flush.on.ack"] != "false",
                                                           LeaderEpoch(is_kafkas ? -1 : 0)});
  const std::lock_guard guard(mutex_);
  entries_.insert_or_assign(name, fresh);
  return fresh.served;
}

std::shared_ptr<const ServedTopic> TopicCache::get(const std::string& name) {
  auto served = find(name);
  if (!served) fail(ErrorCode::not_found, "there is no topic {}", quote(name));
  return served;
}

std::shared_ptr<const ServedTopic> TopicCache::get(const TopicPartition& id) {
  auto served = get(id.topic);
  check_partition(*served, id.partition);
  return served;
}

std::map<std::string, std::string> TopicCache::names_by_id() {
  std::map<std::string, std::string> names;
  for (const std::string& name : directory_.topic_names())
    succeeds([&] { names[get(name)->topic.id] = name; });
  names.erase("");
  return names;
}

void check_partition(const ServedTopic& topic, int32_t partition) {
  if (!topic.topic.has_partition(partition))
    fail(ErrorCode::not_found, "{} has no partition {}", topic.topic.name, partition);
}

void check_leader_epoch(const ServedTopic& topic, LeaderEpoch known_to_client) {
  if (known_to_client == topic.leader_epoch || std::min(known_to_client, topic.leader_epoch) < LeaderEpoch(0))
    return;
  refuse(known_to_client < topic.leader_epoch ? KafkaError::fenced_leader_epoch
                                              : KafkaError::unknown_leader_epoch,
         "the leader epoch is {}, not {}", topic.leader_epoch, known_to_client);
}

}  // namespace klog
