#include "libklog/coordinator/groups/group_coordinator.h"

#include "libklog/base/base64.h"
#include "libklog/base/escape.h"
#include "libklog/base/random.h"
#include "libklog/base/tasks/latch.h"
#include "libklog/coordinator/groups/heartbeat_check.h"
#include "libklog/group/group_name.h"
#include "libklog/group/offset_store.h"

namespace klog {
namespace {

/// How long a request waits for a sync, or for a transaction's coordinator.
constexpr Duration disk_timeout{15'000};

void check_group_id(const std::string& group) {
  if (!unless_error(ErrorCode::invalid_argument, [&] { check_group_name(group); }))
    refuse(KafkaError::invalid_group_id, "{} is not a group's name", quote(group));
}

/// Clients take an id that begins with their instance id and a dash for a sign of static membership.
std::string make_member_id(const Join& join) {
  constexpr size_t max_prefix_bytes = 1000;
  const std::string prefix = join.caller.instance_id.value_or(join.client_id);
  ByteBuffer id(prefix.size() <= max_prefix_bytes ? prefix : "member");
  id.append('-');
  append_base64(random_bytes(16), id, Base64::url);
  return std::string(id.view());
}

/// For a request that the shard answers by itself, unless it fails before the shard has taken the reply.
template <typename Result>
Reply<> only_failures_to(const Reply<Result>& reply) {
  return [reply](KafkaError error) {
    if (error != KafkaError::none) reply(error, {});
  };
}

}  // namespace

GroupCoordinator::GroupCoordinator(const LogDirectory& directory, ServerQueues& queues,
                                   MetadataCache& metadata, PartitionTable& partitions, const Notify& log,
                                   const GroupLimits& limits)
    : metadata_(metadata),
      partitions_(partitions),
      context_{directory, metadata,
               [&metadata](const std::string& name) {
                 const auto found = metadata.find(name);
                 return found ? found->topic.id : std::string();
               },
               limits, log},
      runtime_(
          {std::string(offsets_topic), directory, queues, metadata, partitions, log, limits.max_cached_bytes},
          [this](const PartitionDirectory& home) { return std::make_shared<GroupShard>(context_, home); }) {
  const Duration interval = limits.consumer_heartbeat_interval;
  if (interval <= Duration(0) || interval >= limits.consumer_session_timeout) {
    fail(ErrorCode::invalid_argument,
         "group.consumer.heartbeat.interval.ms must be above 0 and below group.consumer.session.timeout.ms");
  }
  if (limits.consumer_session_timeout.count() > INT32_MAX)
    fail(ErrorCode::invalid_argument, "group.consumer.session.timeout.ms must be at most {}", INT32_MAX);
}

/// `work` hands `reply` on as its last step. If it throws before that, the error is the answer.
template <typename... Result>
void GroupCoordinator::answering_errors(const Reply<Result...>& reply, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    reply(runtime_.error_for_client(error), Result()...);
  }
}

/// For heartbeats, which must not wait for the disk. Returns null unless the group's shard is loaded.
std::shared_ptr<GroupShard> GroupCoordinator::find_loaded_home(const std::string& group) {
  const int32_t count = count_of_homes_;
  return count > 0 ? runtime_.find_loaded(offsets_partition_of(group, count)) : nullptr;
}

/// Returns nothing if no group has been used on a lone server yet. Reading must not create the topic there.
std::optional<int32_t> GroupCoordinator::find_home(const std::string& group) {
  const auto offsets = metadata_.find(std::string(offsets_topic));
  if (!offsets && context_.directory.is_cluster_node())
    refuse(KafkaError::not_coordinator, "FindCoordinator has not created {} yet", offsets_topic);
  if (!offsets) return std::nullopt;
  const int32_t count = count_of_homes(offsets->topic);
  count_of_homes_ = count;
  const int32_t home = offsets_partition_of(group, count);
  return offsets->topic.has_partition(home) ? std::optional(home) : std::nullopt;
}

int32_t GroupCoordinator::prepare_home(const std::string& group) {
  const LogDirectory& directory = context_.directory;
  if (!directory.is_cluster_node()) {
    const auto known = metadata_.find(std::string(offsets_topic));
    prepare_home_of_group(directory,
                          known ? known->topic : find_or_create_offsets_topic(directory, context_.log), group,
                          context_.log);
  }
  const auto home = find_home(group);
  if (!home) refuse(KafkaError::coordinator_not_available, "{} has just been deleted", offsets_topic);
  return *home;
}

/// Runs a request that may write. A lone server first creates the group's partition if that is missing.
void GroupCoordinator::run_at_home(const std::string& group, Request<void> request, const Reply<>& done) {
  auto submit = [this, group, request = std::move(request), done]() mutable {
    const int32_t home = prepare_home(group);
    runtime_.run(home, std::move(request), done);
  };
  runtime_.retry_while_locked(std::move(submit), done);
}

void GroupCoordinator::locate(const std::string& group, const Reply<TopicPartition>& reply) {
  const auto answer = [this, group, reply] {
    check_group_id(group);
    const TopicPartition home{std::string(offsets_topic), prepare_home(group)};
    reply(KafkaError::none, home);
  };
  runtime_.retry_while_locked(answer, [reply](KafkaError error) { reply(error, {}); });
}

template <typename Result>
void GroupCoordinator::ask_home(const std::string& group, KafkaError without_topic, Request<Result> request,
                                const Reply<Result>& reply) {
  const auto home = find_home(group);
  if (!home) return reply(without_topic, {});
  runtime_.ask(*home, std::move(request), reply);
}

/// Merges the answers of the partitions that this broker leads. With an error, some groups may be missing.
template <typename Groups>
void GroupCoordinator::ask_all(Request<Groups> request, const Reply<Groups>& reply) {
  using Part = std::pair<KafkaError, Groups>;
  const auto offsets = metadata_.find(std::string(offsets_topic));
  if (offsets) count_of_homes_ = count_of_homes(offsets->topic);
  const std::vector<int32_t> homes = offsets ? offsets->topic.partitions : std::vector<int32_t>();
  const auto ask = [&](int32_t home, auto answer) {
    runtime_.ask<Groups>(home, request,
                         [answer](KafkaError error, Groups groups) { answer({error, std::move(groups)}); });
  };
  gather<Part>(homes, ask, [reply](std::vector<Part> parts) {
    KafkaError failure = KafkaError::none;
    Groups all;
    for (auto& [error, groups] : parts) {
      if (error != KafkaError::none && error != KafkaError::not_coordinator) failure = error;
      all.merge(groups);
    }
    reply(failure, std::move(all));
  });
}

/// Runs `visit` on each shard, and waits until all have been visited or have failed, or until the deadline.
void GroupCoordinator::await_shards(const Request<void>& visit, Deadline deadline) {
  const Latch ended(1);
  const auto request = [visit](GroupShard& shard, ShardOperation& operation) {
    operation.needs_commit = false;
    visit(shard, operation);
    return StoredGroups();
  };
  const Reply<StoredGroups> end = [ended](KafkaError /*logged*/, const StoredGroups& /*none*/) {
    ended.count_down();
  };
  answering_errors(end, [&] { ask_all<StoredGroups>(request, end); });
  ended.wait_until(deadline);
}

void GroupCoordinator::start() {
  await_shards([](GroupShard& /*loaded*/, ShardOperation& /*operation*/) {}, no_deadline);
}

StoredGroups GroupCoordinator::await_stored_groups(Deadline deadline) {
  const auto collected = std::make_shared<std::pair<std::mutex, StoredGroups>>();
  const auto collect = [collected](GroupShard& shard, ShardOperation& operation) {
    StoredGroups groups = shard.read(operation, std::nullopt);
    const std::scoped_lock guard(collected->first);
    collected->second.merge(groups);
  };
  await_shards(collect, deadline);
  const std::scoped_lock guard(collected->first);
  return std::exchange(collected->second, {});
}

void GroupCoordinator::consumer_heartbeat(const std::string& group, const ConsumerHeartbeat& beat,
                                          const TopicViewer& viewer, const Reply<HeartbeatResult>& reply) {
  const Outcome checked = attempt(context_.log, [&] {
    check_heartbeat(group, beat);
    check_group_id(group);
  });
  if (checked.error != KafkaError::none) return reply(checked.error, {.message = checked.message});
  answering_errors(reply, [&] {
    if (const auto shard = find_loaded_home(group)) {
      VisibleTopics topics(metadata_, viewer);
      if (const auto quiet = shard->quiet_heartbeat(group, beat, topics))
        return reply(KafkaError::none, *quiet);
    }
    const Request<HeartbeatResult> ask = [this, group, beat, viewer](GroupShard& shard,
                                                                     ShardOperation& operation) {
      VisibleTopics topics(metadata_, viewer);
      return shard.consumer_heartbeat(operation, group, beat, topics);
    };
    // The group is not rolled back if its records fail, so the member has to hear of the change later.
    const Reply<HeartbeatResult> answer = [this, group, id = beat.caller.member_id, reply](
                                              KafkaError error, HeartbeatResult result) {
      if (const auto shard = error == KafkaError::none ? nullptr : find_loaded_home(group))
        shard->note_lost_answer(group, id);
      reply(error, std::move(result));
    };
    if (beat.caller.generation != member_epoch::joining)
      return ask_home<HeartbeatResult>(group, KafkaError::group_id_not_found, ask, answer);
    const auto submit = [this, group, ask, answer] {
      runtime_.ask<HeartbeatResult>(prepare_home(group), ask, answer);
    };
    runtime_.retry_while_locked(submit, only_failures_to(reply));
  });
}

void GroupCoordinator::join(const std::string& group, Join join, const Reply<JoinResult>& reply) {
  answering_errors(reply, [&] {
    check_group_id(group);
    const GroupLimits& limits = context_.limits;
    if (join.session_timeout < limits.min_session_timeout ||
        join.session_timeout > limits.max_session_timeout)
      refuse(KafkaError::invalid_session_timeout, "the session timeout is out of range");
    join.fresh_id = make_member_id(join);
    auto request = [group, join = std::move(join), reply](GroupShard& shard,
                                                          ShardOperation& operation) mutable {
      operation.needs_commit = false;
      shard.join(operation, group, std::move(join), reply);
    };
    run_at_home(group, std::move(request), only_failures_to(reply));
  });
}

void GroupCoordinator::sync(const std::string& group, Sync sync, const Reply<SyncResult>& reply) {
  answering_errors(reply, [&] {
    check_group_id(group);
    const auto home = find_home(group);
    if (!home) return reply(KafkaError::unknown_member_id, {});
    auto request = [group, sync = std::move(sync), reply](GroupShard& shard,
                                                          ShardOperation& operation) mutable {
      operation.needs_commit = false;
      shard.sync(operation, group, std::move(sync), reply);
    };
    runtime_.run(*home, std::move(request), only_failures_to(reply));
  });
}

void GroupCoordinator::heartbeat(const std::string& group, const Caller& caller, const Reply<>& reply) {
  answering_errors(reply, [&] {
    check_group_id(group);
    if (const auto shard = find_loaded_home(group))
      return reply(kafka_error_of(shard->heartbeat(group, caller)));
    const auto request = [group, caller](GroupShard& shard, ShardOperation& operation) {
      operation.needs_commit = false;
      return shard.heartbeat(group, caller);
    };
    ask_home<GroupError>(group, KafkaError::unknown_member_id, request,
                         [reply](KafkaError error, GroupError answer) {
                           reply(error != KafkaError::none ? error : kafka_error_of(answer));
                         });
  });
}

void GroupCoordinator::leave(const std::string& group, std::vector<Caller> callers,
                             const Reply<std::vector<GroupError>>& reply) {
  answering_errors(reply, [&] {
    check_group_id(group);
    const auto home = find_home(group);
    if (!home) return reply(KafkaError::none, std::vector(callers.size(), GroupError::unknown_member));
    auto request = [group, callers = std::move(callers)](GroupShard& shard, ShardOperation& operation) {
      operation.needs_commit = false;
      return shard.leave(operation, group, callers);
    };
    runtime_.ask<std::vector<GroupError>>(*home, std::move(request), reply);
  });
}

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

void GroupCoordinator::describe(const std::string& group, const Reply<std::optional<GroupSummary>>& reply) {
  const auto request = [group](GroupShard& shard, ShardOperation& operation) {
    operation.needs_commit = false;
    return shard.describe(operation, group);
  };
  answering_errors(reply,
                   [&] { ask_home<std::optional<GroupSummary>>(group, KafkaError::none, request, reply); });
}

void GroupCoordinator::list(const Reply<GroupSummaries>& reply) {
  const auto request = [](GroupShard& shard, ShardOperation& operation) {
    operation.needs_commit = false;
    return shard.list(operation);
  };
  answering_errors(reply, [&] { ask_all<GroupSummaries>(request, reply); });
}

void GroupCoordinator::remove(const std::string& group, const Reply<>& reply) {
  answering_errors(reply, [&] {
    const auto home = find_home(group);
    if (!home) return reply(KafkaError::group_id_not_found);
    runtime_.run(
        *home, [group](GroupShard& shard, ShardOperation& operation) { shard.remove(operation, group); },
        reply);
  });
}

}  // namespace klog
