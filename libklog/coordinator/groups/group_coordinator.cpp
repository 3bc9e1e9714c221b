#include "libklog/coordinator/groups/group_coordinator.h"

#include "libklog/base/base64.h"
#include "libklog/base/random.h"
#include "libklog/base/tasks/latch.h"
#include "libklog/coordinator/groups/group_requests.h"
#include "libklog/coordinator/groups/heartbeat_check.h"
#include "libklog/group/offset_store.h"

namespace klog {
namespace {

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
