#include "libklog/replication/partition/partition_table.h"

namespace klog {

PartitionTable::PartitionTable(LogDirectory directory, WriteClaim claim, ServerQueues& queues, Latency& syncs,
                               Notify log, const Options& options)
    : options_(options),
      context_{directory,
               std::move(claim),
               std::move(log),
               queues,
               syncs,
               OpenWriters(std::max<size_t>(options.max_open_writers, 1)),
               DirectoryWatch(std::move(directory))} {
  if (options.watches_files) context_.watch.start(context_.log);
}

PartitionTable::~PartitionTable() { shut_down(/*syncs=*/false); }

void PartitionTable::stop() { shut_down(/*syncs=*/true); }

/// A partition that has resigned is no longer in the table, but may have yet to close.
void PartitionTable::shut_down(bool syncs) {
  context_.watch.stop();
  for (const auto& writer : context_.open_writers.take_all()) writer->stop(syncs);
  std::unique_lock guard(mutex_);
  const auto partitions = std::exchange(partitions_, {});
  guard.unlock();
  for (const auto& [id, partition] : partitions) {
    partition->writer_.stop(syncs);
    if (syncs) partition->resign();
  }
}

std::shared_ptr<Partition> PartitionTable::leader(const std::shared_ptr<const TopicMetadata>& topic,
                                                  int32_t partition, LeaderEpoch known_to_client) {
  const PartitionRecord& record = topic->partition(partition);
  check_leader_epoch(record.epoch, known_to_client);
  if (!options_.is_in_cluster) return first_use(topic, partition);
  const TopicPartition id{topic->topic.name, partition};
  auto led = find(id);
  if (!led || record.leader != options_.self || led->fence() != Fence{topic->topic.id, record.epoch})
    refuse(KafkaError::not_leader_or_follower, "broker {} does not lead {}", options_.self, id);
  return led;
}

std::shared_ptr<Partition> PartitionTable::first_use(const std::shared_ptr<const TopicMetadata>& topic,
                                                     int32_t partition) {
  std::unique_lock guard(mutex_);
  std::shared_ptr<Partition>& entry = partitions_[{topic->topic.name, partition}];
  std::shared_ptr<Partition> namesake;  // The partition of an earlier topic of this name.
  if (!entry || entry->topic_id() != topic->topic.id)
    namesake = std::exchange(entry, std::make_shared<Partition>(context_, topic, partition, std::nullopt));
  std::shared_ptr<Partition> led = entry;
  guard.unlock();
  if (namesake) namesake->resign();
  led->see(topic);
  return led;
}

std::shared_ptr<Partition> PartitionTable::find(const TopicPartition& id) const {
  const std::lock_guard guard(mutex_);
  const auto found = partitions_.find(id);
  return found == partitions_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<Partition>> PartitionTable::all() const {
  const std::lock_guard guard(mutex_);
  std::vector<std::shared_ptr<Partition>> all;
  all.reserve(partitions_.size());
  for (const auto& [id, partition] : partitions_) all.push_back(partition);
  return all;
}

std::shared_ptr<Partition> PartitionTable::become_leader(std::shared_ptr<const TopicMetadata> topic,
                                                         int32_t partition, LeaderTerms terms) {
  auto led = std::make_shared<Partition>(context_, std::move(topic), partition, std::move(terms));
  std::unique_lock guard(mutex_);
  const auto earlier = std::exchange(partitions_[led->id()], led);
  guard.unlock();
  if (earlier) earlier->resign();
  led->begin();
  for (const auto& listener : leadership_listeners_) listener(led->id());
  return led;
}

void PartitionTable::resign(const TopicPartition& id) {
  std::unique_lock guard(mutex_);
  const auto entry = partitions_.extract(id);
  guard.unlock();
  if (entry) entry.mapped()->resign();
}

void PartitionTable::forget(const std::string& topic) {
  std::vector<std::shared_ptr<Partition>> gone;
  std::unique_lock guard(mutex_);
  for (auto entry = partitions_.lower_bound({topic, 0});
       entry != partitions_.end() && entry->first.topic == topic; entry = partitions_.erase(entry))
    gone.push_back(entry->second);
  guard.unlock();
  for (const auto& partition : gone) partition->resign();
}

void PartitionTable::on_log_directory_change(std::function<void(bool)> listener) {
  context_.watch.listen(std::move(listener));
}

}  // namespace klog
