#include "libklog/coordinator/groups/active_consumer_groups.h"

#include "libklog/base/escape.h"
#include "libklog/group/consumer/migration.h"
#include "libklog/group/group_records.h"

namespace klog {

ActiveConsumerGroups::~ActiveConsumerGroups() {
  for (const auto& [name, group] : groups_) {
    --usage_.groups;
    usage_.member_bytes -= group->bytes;
  }
}

void ActiveConsumerGroups::add(const std::string& name, GroupLocks::Hold lock,
                               const StoredConsumerGroup& state, const StoredGroup& stored) {
  const ConsumerGroup::Rules rules{limits_.consumer_session_timeout, limits_.consumer_heartbeat_interval,
                                   limits_.max_members};
  const auto group = std::make_shared<Group>(ConsumerGroup(rules, state, steady_now()), std::move(lock));
  group->unconfirmed = stored.consumer.parts();
  const std::scoped_lock guard(mutex_);
  groups_.emplace(name, group);
  ++usage_.groups;
  note_needs(name, group->state.next_deadline(), group->state.bytes());
}

void ActiveConsumerGroups::upgrade(ShardOperation& operation, const std::string& name, GroupLocks::Hold lock,
                                   const StoredGroup& stored, TopicSource& topics) {
  // The group is here before it is gone there, since heartbeats look for it meanwhile.
  add(name, std::move(lock), as_consumer_group(classic_.copy_of(name), topics), stored);
  classic_.dissolve(operation, name);
  log_later(operation, name, "it has changed to the consumer protocol");
}

void ActiveConsumerGroups::change(ShardOperation& operation, const std::string& name,
                                  const StoredGroup& stored, TopicSource& topics, const Use& use) {
  const std::shared_ptr<Group> group = groups_.at(name);
  const std::scoped_lock guard(group->mutex);
  ConsumerGroup& state = group->state;
  use(state);
  note_needs(name, state.next_deadline(), state.bytes());
  if (state.has_only_classic_members() && downgrade(operation, name, stored, topics)) return;

  GroupParts& parts = group->unconfirmed;
  parts.merge(state.take_changes());
  delete_metadata(operation.records, name, stored);
  parts = add_differences(operation.records, name, stored.consumer, state.snapshot(parts), parts);
  if (state.empty()) drop(operation, name);
}

/// The caller holds the group's mutex. Returns false if the group stays as it is.
bool ActiveConsumerGroups::downgrade(ShardOperation& operation, const std::string& name,
                                     const StoredGroup& stored, TopicSource& topics) {
  Group& group = *groups_.at(name);
  GroupMetadata metadata;
  const auto error = error_from([&] {
    metadata = as_classic_group(group.state.snapshot(), topics);
    metadata.encode();  // A member's instance id may be too long for the classic record.
  });
  if (error) {
    log_later(operation, name, fmt::format("it keeps the consumer protocol: {}", error->what()));
    return false;
  }
  delete_consumer_records(operation.records, name, stored);
  add_metadata(operation.records, name, metadata);
  classic_.add(name, group.lock, metadata);
  drop(operation, name);
  log_later(operation, name, "it has changed to the classic protocol");
  return true;
}

void ActiveConsumerGroups::drop(ShardOperation& operation, const std::string& name) {
  // The lock is given up after the last record, and before anybody hears that the group is empty.
  operation.after_append.emplace_back([lock = std::move(groups_.at(name)->lock)]() mutable { lock.reset(); });
  note_needs(name, no_deadline, 0);
  --usage_.groups;
  const std::scoped_lock guard(mutex_);
  groups_.erase(name);
}

bool ActiveConsumerGroups::visit(const std::string& name, const Use& use) {
  std::shared_ptr<Group> group;
  {
    const std::scoped_lock guard(mutex_);
    const auto found = groups_.find(name);
    if (found == groups_.end()) return false;
    group = found->second;
  }
  const std::scoped_lock guard(group->mutex);
  if (!group->lock) return false;  // It has been dropped meanwhile.
  use(group->state);
  return true;
}

std::vector<std::string> ActiveConsumerGroups::take_due() {
  const Deadline now = steady_now();
  std::vector<std::string> due;
  for (auto next = deadlines_.begin(); next != deadlines_.end() && next->first <= now; ++next)
    due.push_back(next->second);
  for (const std::string& name : due) note_needs(name, now + Duration(1000), groups_.at(name)->bytes);
  return due;
}

ActiveConsumerGroups::Use ActiveConsumerGroups::timing_out(ShardOperation& operation,
                                                           const std::string& name) {
  return [this, &operation, name](ConsumerGroup& state) {
    for (const std::string& id : state.advance(steady_now()))
      log_later(operation, name, fmt::format("member {} has timed out", quote(id)));
  };
}

GroupSummaries ActiveConsumerGroups::summaries() {
  GroupSummaries all;
  for (const auto& entry : groups_) {
    visit(entry.first, [&](const ConsumerGroup& state) {
      all.emplace(entry.first, GroupSummary::of_consumer_group({state.state()}));
    });
  }
  return all;
}

void ActiveConsumerGroups::note_needs(const std::string& name, Deadline deadline, int64_t bytes) {
  Group& group = *groups_.at(name);
  usage_.member_bytes += bytes - std::exchange(group.bytes, bytes);
  deadlines_.erase({std::exchange(group.deadline, deadline), name});
  if (deadline != no_deadline) deadlines_.emplace(deadline, name);
}

void ActiveConsumerGroups::log_later(ShardOperation& operation, const std::string& name,
                                     const std::string& event) {
  operation.after_append.emplace_back([this, line = fmt::format("group {}: {}", quote(name), event)] {
    log_(Notice::caused_by_peer("group", line));
  });
}

}  // namespace klog
