#include "libklog/coordinator/groups/active_groups.h"

#include "libklog/base/escape.h"
#include "libklog/group/group_records.h"
#include "libklog/protocol/api_error.h"

namespace klog {
namespace {

/// Moves the reply of each result from `waiting` to the end of the operation.
template <typename Result>
void answer_after_append(ShardOperation& operation, std::vector<std::pair<Ticket, Result>>& results,
                         std::map<Ticket, Reply<Result>>& waiting) {
  for (auto& [ticket, result] : results) {
    operation.after_append.emplace_back(
        [reply = std::move(waiting.extract(ticket).mapped()), answer = std::move(result)]() mutable {
          const KafkaError error = kafka_error_of(answer.error);
          reply(error, std::move(answer));
        });
  }
}

}  // namespace

ActiveGroups::~ActiveGroups() {
  for (const auto& [name, group] : groups_) {
    --usage_.groups;
    usage_.member_bytes -= group.bytes;
    for (const auto& [ticket, reply] : group.joining) reply(KafkaError::not_coordinator, {});
    for (const auto& [ticket, reply] : group.syncing) reply(KafkaError::not_coordinator, {});
  }
}

int64_t ActiveGroups::bytes_of(const Join& join) {
  int64_t bytes = std::ssize(join.client_id);
  for (const GroupProtocol& protocol : join.protocols)
    bytes += std::ssize(protocol.name) + std::ssize(protocol.metadata);
  return bytes;
}

void ActiveGroups::check_room(const std::string& name, int64_t more_bytes, bool has_members) {
  const auto make_wait = [&](const std::string& reason) {
    const std::string line = fmt::format("group {} must wait: {}", quote(name), reason);
    log_(Notice::caused_by_peer("group", line));
    throw ApiError(KafkaError::coordinator_not_available, line);
  };
  const auto is_too_much = [&] {
    return more_bytes > 0 && usage_.member_bytes + more_bytes > limits_.max_member_bytes;
  };
  if (is_too_much()) recount_changed();
  if (is_too_much())
    make_wait(fmt::format("the members of all groups may take up {} bytes", limits_.max_member_bytes));
  if (const int32_t others = usage_.groups; !has_members && others >= limits_.max_groups)
    make_wait(fmt::format("{} others have members", others));
}

void ActiveGroups::add(const std::string& name, GroupLocks::Hold lock,
                       const std::optional<GroupMetadata>& stored) {
  ClassicGroup classic({limits_.initial_rebalance_delay, limits_.max_members});
  if (stored) classic.restore(*stored, steady_now());
  const Guard guard(mutex_);
  Group& group = groups_.emplace(name, Group{std::move(classic), std::move(lock)}).first->second;
  count_bytes(group, group.classic.bytes());
  changed_.insert(name);
  ++usage_.groups;
}

void ActiveGroups::join(ShardOperation& operation, const std::string& name, Join join,
                        Reply<JoinResult> reply) {
  const Guard guard(mutex_);
  Group& group = groups_.at(name);
  count_bytes(group, group.bytes + bytes_of(join));
  group.joining[++last_ticket_] = std::move(reply);
  group.classic.join(last_ticket_, std::move(join), steady_now());
  take_effects(operation, name);
}

void ActiveGroups::sync(ShardOperation& operation, const std::string& name, Sync sync,
                        Reply<SyncResult> reply) {
  if (!contains(name)) return reply(KafkaError::unknown_member_id, {});
  int64_t bytes = 0;
  for (const Sync::Share& share : sync.shares) bytes += std::ssize(share.assignment);
  check_room(name, bytes, /*has_members=*/true);
  const Guard guard(mutex_);
  Group& group = groups_.at(name);
  count_bytes(group, group.bytes + bytes);
  group.syncing[++last_ticket_] = std::move(reply);
  group.classic.sync(last_ticket_, std::move(sync), steady_now());
  take_effects(operation, name);
}

GroupError ActiveGroups::leave(ShardOperation& operation, const std::string& name, const Caller& caller) {
  if (!contains(name)) return GroupError::unknown_member;
  const Guard guard(mutex_);
  const GroupError error = groups_.at(name).classic.leave(caller, steady_now());
  if (error == GroupError::none) take_effects(operation, name);
  return error;
}

void ActiveGroups::dissolve(ShardOperation& operation, const std::string& name) {
  const Guard guard(mutex_);
  groups_.at(name).classic.dissolve();
  take_effects(operation, name);
}

void ActiveGroups::tick(ShardOperation& operation) {
  const Deadline now = steady_now();
  std::vector<std::string> due;
  for (auto next = deadlines_.begin(); next != deadlines_.end() && next->first <= now; ++next)
    due.push_back(next->second);
  for (const std::string& name : due) {
    const Guard guard(mutex_);
    groups_.at(name).classic.advance(now);
    groups_.at(name).changes_until_recount = 0;
    take_effects(operation, name);
  }
}

Deadline ActiveGroups::next_tick() {
  std::erase_if(changed_, [&](const std::string& name) {
    const Guard guard(mutex_);
    const Group& group = groups_.at(name);
    const bool is_due = group.changes_until_recount <= 0;
    // No session that a change has begun can end before the shortest timeout.
    is_due ? recount(name)
           : set_deadline(name, std::min({group.deadline, group.classic.end_of_phase(),
                                          deadline_after(limits_.min_session_timeout)}));
    return is_due;
  });
  return deadlines_.empty() ? no_deadline : deadlines_.begin()->first;
}

void ActiveGroups::count_bytes(Group& group, int64_t bytes) {
  usage_.member_bytes += bytes - std::exchange(group.bytes, bytes);
}

void ActiveGroups::recount_changed() {
  for (const std::string& name : std::exchange(changed_, {})) {
    const Guard guard(mutex_);
    recount(name);
  }
}

/// The caller holds the mutex.
void ActiveGroups::recount(const std::string& name) {
  constexpr int64_t members_per_change = 32;
  Group& group = groups_.at(name);
  count_bytes(group, group.classic.bytes());
  set_deadline(name, group.classic.next_deadline());
  group.changes_until_recount = group.classic.size() / members_per_change;
}

void ActiveGroups::set_deadline(const std::string& name, Deadline deadline) {
  Group& group = groups_.at(name);
  deadlines_.erase({std::exchange(group.deadline, deadline), name});
  if (deadline != no_deadline) deadlines_.emplace(deadline, name);
}

/// The caller holds the mutex. Logging and answering wait for the end of the operation, when it does not.
void ActiveGroups::take_effects(ShardOperation& operation, const std::string& name) {
  Group& group = groups_.at(name);
  GroupEffects effects = group.classic.take_effects();
  changed_.insert(name);
  --group.changes_until_recount;
  const auto log_later = [&](const std::string& event) {
    operation.after_append.emplace_back([this, line = fmt::format("group {}: {}", quote(name), event)] {
      log_(Notice::caused_by_peer("group", line));
    });
  };
  for (const std::string& id : effects.timed_out)
    log_later(fmt::format("member {} has timed out", quote(id)));
  if (effects.to_store) {
    if (const auto error =
            error_from([&] { add_metadata(operation.records, name, std::move(*effects.to_store)); }))
      log_later(fmt::format("its members are not stored: {}", error->what()));
  }
  // The lock is given up after the last record, and before anybody hears that the group is empty.
  const bool is_idle = group.classic.is_idle();
  if (is_idle)
    operation.after_append.emplace_back([lock = std::move(group.lock)]() mutable { lock.reset(); });
  answer_after_append(operation, effects.joined, group.joining);
  answer_after_append(operation, effects.synced, group.syncing);
  if (!is_idle) return;
  deadlines_.erase({group.deadline, name});
  changed_.erase(name);
  count_bytes(group, 0);
  --usage_.groups;
  groups_.erase(name);
}

GroupError ActiveGroups::heartbeat(const std::string& name, const Caller& caller) {
  const Guard guard(mutex_);
  const auto found = groups_.find(name);
  return found == groups_.end() ? GroupError::unknown_member
                                : found->second.classic.heartbeat(caller, steady_now());
}

GroupError ActiveGroups::admit_commit(const std::string& name, const Caller& caller) {
  if (!contains(name)) return caller.generation < 0 ? GroupError::none : GroupError::unknown_member;
  const Guard guard(mutex_);
  return groups_.at(name).classic.admit_commit(caller, steady_now());
}

ClassicGroup ActiveGroups::copy_of(const std::string& name) {
  const Guard guard(mutex_);
  return groups_.at(name).classic;
}

std::optional<GroupSummary> ActiveGroups::summary(const std::string& name) {
  if (!contains(name)) return std::nullopt;
  const Guard guard(mutex_);
  const ClassicGroup& classic = groups_.at(name).classic;
  return GroupSummary{classic.state(), classic.snapshot()};
}

GroupSummaries ActiveGroups::summaries() {
  GroupSummaries all;
  for (const auto& [name, group] : groups_) all.emplace(name, *summary(name));
  return all;
}

}  // namespace klog
