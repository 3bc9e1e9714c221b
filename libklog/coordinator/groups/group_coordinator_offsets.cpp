// How a GroupCoordinator commits, fetches and removes offsets.

#include "libklog/coordinator/groups/group_requests.h"
#include "libklog/group/offset_store.h"

namespace klog {
namespace {

/// How long a request waits for a sync, or for a transaction's coordinator.
constexpr Duration disk_timeout{15'000};

}  // namespace

void GroupCoordinator::commit(const std::string& group, const Caller& caller, GroupOffsets offsets,
                              const Reply<PartitionErrors>& reply) {
  const auto store = [this, group, caller](const GroupOffsets& valid, const Reply<>& done) {
    auto request = [group, caller, valid](GroupShard& shard, ShardOperation& operation) {
      shard.commit(operation, group, caller, valid);
    };
    run_at_home(group, std::move(request), done);
  };
  check_and_store(group, std::move(offsets), store, reply);
}

void GroupCoordinator::commit_in_transaction(const std::string& group, const Caller& caller,
                                             const CommittingProducer& producer, GroupOffsets offsets,
                                             const Reply<PartitionErrors>& reply) {
  const auto connected_at =
      producer.write.adds_partition ? std::nullopt : std::optional(producer.connected_at);
  const auto store = [this, group, caller, producer, connected_at](const GroupOffsets& valid,
                                                                   const Reply<>& done) {
    const Request<void> request = [group, caller, valid, connected_at](GroupShard& shard,
                                                                       ShardOperation& operation) {
      shard.commit_in_transaction(operation, group, caller, valid, connected_at);
    };
    const auto submit = [this, group, producer, request, done] {
      run_in_transaction(prepare_home(group), producer, request, deadline_after(disk_timeout), done);
    };
    runtime_.retry_while_locked(submit, done);
  };
  check_and_store(group, std::move(offsets), store, reply);
}

/// Runs a request whose records join a transaction, once its coordinator has confirmed the partition.
void GroupCoordinator::run_in_transaction(int32_t home, CommittingProducer producer,
                                          const Request<void>& request, Deadline deadline,
                                          const Reply<>& done) {
  const auto topic = metadata_.find(std::string(offsets_topic));
  if (!topic) refuse(KafkaError::coordinator_not_available, "{} has just been deleted", offsets_topic);
  const auto partition = partitions_.leader(topic, home);
  const ProducerFields fields{producer.write.producer_id, producer.write.epoch};
  if (fields.id < 0 || fields.epoch < 0)
    refuse(KafkaError::invalid_producer_id_mapping, "a transaction needs a producer's id and epoch");
  const auto guard = partition->guard_transaction(fields);
  const auto guarded = [partition, fields, guard, request](GroupShard& shard, ShardOperation& operation) {
    if (partition->has_resigned()) refuse(KafkaError::not_coordinator, "the guard is an earlier leader's");
    operation.producer = fields;
    operation.guard = guard;
    request(shard, operation);
  };
  if (guard->is_open()) return runtime_.run(home, guarded, done);

  producer.write.partition = partition->id();
  producer.membership->confirm(producer.write, deadline, [=, this](KafkaError error) {
    if (error != KafkaError::none) return done(error);
    // A producer that adds its partitions by writing need not wait for its last transaction's markers.
    if (!guard->is_void() || !producer.write.adds_partition || has_passed(deadline))
      return runtime_.run(home, guarded, done);
    answering_errors(done, [&] { run_in_transaction(home, producer, request, deadline, done); });
  });
}

/// Passes the valid offsets to `store`, once the records below them are durable.
void GroupCoordinator::check_and_store(const std::string& group, GroupOffsets offsets,
                                       const StoreOffsets& store, const Reply<PartitionErrors>& reply) {
  answering_errors(reply, [&] {
    PartitionErrors unknown;
    PartitionErrors oversized;
    std::shared_ptr<const TopicMetadata> topic;
    for (auto& [id, commit] : offsets) {
      if (!topic || topic->topic.name != id.topic) topic = metadata_.find(id.topic);
      if (!topic || !topic->topic.has_partition(id.partition)) {
        unknown[id] = KafkaError::unknown_topic_or_partition;
      } else if (!commit.topic_id.empty() && commit.topic_id != topic->topic.id) {
        unknown[id] = KafkaError::unknown_topic_id;
      } else if (std::ssize(commit.metadata) > context_.limits.max_offset_metadata_bytes) {
        oversized[id] = KafkaError::offset_metadata_too_large;
      } else {
        commit.topic_id = topic->topic.id;
      }
    }
    if (unknown.size() == offsets.size()) return reply(KafkaError::none, std::move(unknown));
    std::erase_if(offsets, [&](const auto& entry) {
      return unknown.contains(entry.first) || oversized.contains(entry.first);
    });

    const Reply<> done = [reply, unknown, oversized](KafkaError error) {
      PartitionErrors errors = unknown;
      // As in Kafka, a caller who may not commit at all hears that first.
      if (error == KafkaError::none) errors.insert(oversized.begin(), oversized.end());
      reply(error, std::move(errors));
    };
    answering_errors(done, [&] {
      check_group_id(group);
      after_records_are_durable(offsets, [offsets, store, done](KafkaError error) {
        error == KafkaError::none ? store(offsets, done) : done(error);
      });
    });
  });
}

/// After a power cut, a commit must not point beyond records that were read and then lost. In a cluster, the
/// partitions may lie elsewhere, and consumers read only what is committed.
void GroupCoordinator::after_records_are_durable(const GroupOffsets& offsets, const Reply<>& done) {
  if (context_.directory.is_cluster_node()) return done(KafkaError::none);
  std::vector<std::pair<std::shared_ptr<Partition>, Offset>> ends;
  std::shared_ptr<const TopicMetadata> topic;
  for (const auto& [id, commit] : offsets) {
    if (!topic || topic->topic.name != id.topic) topic = metadata_.find(id.topic);
    if (topic && commit.offset > Offset(0))
      ends.emplace_back(partitions_.leader(topic, id.partition), commit.offset);
  }
  const auto sync = [](const auto& end, auto answer) {
    end.first->when_synced(end.second, deadline_after(disk_timeout),
                           [answer](const Outcome& outcome) { answer(outcome.error); });
  };
  gather<KafkaError>(ends, sync, [done](std::vector<KafkaError> errors) {
    // A partition that has been deleted meanwhile has no records to lose.
    std::erase(errors, KafkaError::unknown_topic_or_partition);
    std::erase(errors, KafkaError::none);
    if (errors.empty()) return done(KafkaError::none);
    done(errors.front() == KafkaError::corrupt_message ? KafkaError::unknown_server_error
                                                       : KafkaError::coordinator_not_available);
  });
}

void GroupCoordinator::admit_fetch(const std::string& group, const Caller& caller, const Reply<>& reply) {
  const auto request = [group, caller](GroupShard& shard, ShardOperation& operation) {
    operation.needs_commit = false;
    return shard.admit_fetch(operation, group, caller);
  };
  const Reply<GroupError> answer = [reply](KafkaError error, GroupError verdict) {
    reply(error != KafkaError::none ? error : kafka_error_of(verdict));
  };
  answering_errors(answer, [&] { ask_home<GroupError>(group, KafkaError::none, request, answer); });
}

void GroupCoordinator::fetch_offsets(const std::string& group, const Reply<FetchedOffsets>& reply) {
  const auto request = [group](GroupShard& shard, ShardOperation& operation) {
    return shard.read(operation, group);
  };
  ask_for_offsets(group, request, reply);
}

void GroupCoordinator::fetch_offsets_in(const std::string& group, Partitions partitions,
                                        const Reply<FetchedOffsets>& reply) {
  const auto request = [group, partitions = std::move(partitions)](GroupShard& shard,
                                                                   ShardOperation& operation) {
    return shard.read_part(operation, group, partitions);
  };
  ask_for_offsets(group, request, reply);
}

void GroupCoordinator::ask_for_offsets(const std::string& group, const Request<StoredGroups>& request,
                                       const Reply<FetchedOffsets>& reply) {
  answering_errors(reply, [&] {
    const auto fetch = [group, request](GroupShard& shard, ShardOperation& operation) {
      StoredGroups found = request(shard, operation);
      return FetchedOffsets{found.empty() ? GroupOffsets() : std::move(found.begin()->second.offsets),
                            shard.unstable(group)};
    };
    // The directory of one of Kafka's brokers does not tell how many partitions the topic has elsewhere.
    const auto offsets = metadata_.find(std::string(offsets_topic));
    if (offsets && !offsets->topic.has_policy) return ask_all<FetchedOffsets>(fetch, reply);
    ask_home<FetchedOffsets>(group, KafkaError::none, fetch, reply);
  });
}

void GroupCoordinator::remove_offsets(const std::string& group, Partitions partitions,
                                      const Reply<PartitionErrors>& reply) {
  answering_errors(reply, [&] {
    check_group_id(group);
    PartitionErrors unknown;
    for (const TopicPartition& id : partitions) {
      const auto topic = metadata_.find(id.topic);
      if (!topic || !topic->topic.has_partition(id.partition))
        unknown[id] = KafkaError::unknown_topic_or_partition;
    }
    std::erase_if(partitions, [&](const TopicPartition& id) { return unknown.contains(id); });
    const auto request = [group, partitions, unknown](GroupShard& shard, ShardOperation& operation) {
      PartitionErrors errors = unknown;
      for (const TopicPartition& id : shard.remove_offsets(operation, group, partitions))
        errors[id] = KafkaError::group_subscribed_to_topic;
      return errors;
    };
    ask_home<PartitionErrors>(group, KafkaError::group_id_not_found, request, reply);
  });
}

}  // namespace klog
