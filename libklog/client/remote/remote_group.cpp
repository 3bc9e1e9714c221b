#include "libklog/client/remote/remote_group.h"

#include "libklog/base/escape.h"
#include "libklog/protocol/messages/find_coordinator.h"
#include "libklog/protocol/messages/list_groups.h"
#include "libklog/protocol/messages/offset_commit.h"

namespace klog {

RemoteGroup::RemoteGroup(Cluster& cluster, std::string name)
    : cluster_(cluster),
      name_(std::move(name)),
      coordinator_(cluster, FindCoordinatorRequest::group_key, name_, "the group " + quote(name_)) {}

void RemoteGroup::check(KafkaError error) const { check_answer(error, coordinator_.subject()); }

Positions RemoteGroup::committed(Pending pending) {
  Positions positions;
  for (const auto& [id, commit] : commits(pending)) positions[id] = commit.offset;
  return positions;
}

GroupOffsets RemoteGroup::commits(Pending pending) { return fetch(std::nullopt, pending); }

std::optional<OffsetCommit> RemoteGroup::stable_commit(const TopicPartition& id) {
  ByTopic<int32_t> partitions;
  add_partition(partitions, id.topic, id.partition);
  const auto commit = fetch(partitions, Pending::await).extract(id);
  return commit ? std::optional<OffsetCommit>(commit.mapped()) : std::nullopt;
}

GroupOffsets RemoteGroup::fetch(const std::optional<ByTopic<int32_t>>& partitions, Pending pending) {
  return retrying([&](int32_t coordinator) {
    auto response =
        cluster_.call(coordinator, OffsetFetchRequest{.group = name_,
                                                      .topics = partitions,
                                                      .groups = {{.group = name_, .topics = partitions}},
                                                      .requires_stable = pending == Pending::await});
    if (response.groups.empty())
      response.groups.push_back({name_, std::move(response.topics), response.error});
    return commits_in(response.groups.front());
  });
}

GroupOffsets commits_in(const OffsetFetchResponse::Group& answer) {
  const std::string subject = "the group " + quote(answer.group);
  if (answer.error != KafkaError::group_id_not_found) check_answer(answer.error, subject);
  GroupOffsets offsets;
  for (const auto& topic : answer.topics) {
    for (const auto& partition : topic.partitions) {
      check_answer(partition.error, subject);
      if (partition.offset != no_commit)
        offsets[{topic.name, partition.partition}] = {
            {partition.offset, partition.leader_epoch, partition.metadata}};
    }
  }
  return offsets;
}

bool RemoteGroup::commit(const Positions& positions, const MemberIdentity& member) {
  if (positions.empty()) return true;
  return retrying([&](int32_t coordinator) { return send_commit(coordinator, positions, member); });
}

bool RemoteGroup::commit_reading(Positions positions, TopicIds& ids, const MemberIdentity& member) {
  const auto is_replaced = [&](const Positions::value_type& entry) {
    return !ids.contains(entry.first.topic);
  };
  if (positions.empty()) return true;
  Positions sent;
  const bool is_taken = retrying([&](int32_t coordinator) {
    drop_replaced_topics(coordinator, positions, ids);
    std::erase_if(positions, is_replaced);
    sent.insert(positions.begin(), positions.end());
    return send_commit(coordinator, positions, member);
  });
  return is_taken && revoke_in_replaced_topics(sent, ids, member);
}

void RemoteGroup::commit_reading(Positions positions, TopicIds& ids, const MemberIdentity& member,
                                 const std::function<void(const GroupOffsets&)>& commit) {
  retrying([&](int32_t coordinator) { drop_replaced_topics(coordinator, positions, ids); });
  std::erase_if(positions, [&](const auto& entry) { return !ids.contains(entry.first.topic); });
  GroupOffsets offsets;
  for (const auto& [id, offset] : positions) offsets[id] = {{.offset = offset, .metadata = metadata(id)}};
  commit(offsets);
  revoke_in_replaced_topics(positions, ids, member);
}

/// A topic that was replaced while a commit was under way may have got the old one's offsets.
bool RemoteGroup::revoke_in_replaced_topics(const Positions& sent, TopicIds& ids,
                                            const MemberIdentity& member) {
  return retrying([&](int32_t coordinator) {
    drop_replaced_topics(coordinator, sent, ids);
    Positions revoked;
    for (const auto& entry : sent) {
      if (ids.contains(entry.first.topic)) continue;
      if (cluster_.find_topic(entry.first.topic).value_or(Topic()).has_partition(entry.first.partition))
        revoked[entry.first] = no_commit;
    }
    return send_commit(coordinator, revoked, member);
  });
}

/// It asks the coordinator, since another broker may not have heard of a new topic yet.
void RemoteGroup::drop_replaced_topics(int32_t coordinator, const Positions& positions, TopicIds& ids) {
  std::vector<MetadataRequest::Topic> asked;
  for (const auto& [id, offset] : positions) {
    if (ids.contains(id.topic) && (asked.empty() || asked.back().name != id.topic))
      asked.push_back({.name = id.topic});
  }
  if (asked.empty()) return;
  const MetadataRequest request{.topics = std::move(asked), .allow_creation = false};
  for (const auto& topic : cluster_.call(coordinator, request).topics) {
    const auto read = ids.find(topic.name.value_or(""));
    if (read == ids.end()) continue;
    if (topic.error == KafkaError::unknown_topic_or_partition) {
      if (cluster_.find_topic(read->first))
        throw RetriableError("the coordinator does not know " + read->first + " yet");
      ids.erase(read);
      continue;
    }
    check_answer(topic.error, read->first);
    // An old broker tells no ids.
    const Uuid id = topic.id.without_stand_in();
    if (id != read->second && id != Uuid() && read->second != Uuid()) ids.erase(read);
  }
}

bool RemoteGroup::send_commit(int32_t coordinator, const Positions& positions, const MemberIdentity& member) {
  if (positions.empty()) return true;
  OffsetCommitRequest request{.group = name_, .generation = member.generation, .member_id = member.id};
  for (const auto& [id, offset] : positions)
    add_partition(request.topics, id.topic,
                  {.partition = id.partition, .offset = offset, .metadata = metadata(id)});
  for (const auto& topic : cluster_.call(coordinator, std::move(request)).topics) {
    for (const PartitionOutcome& outcome : topic.partitions) {
      if (ends_generation(outcome.error) || outcome.error == KafkaError::group_id_not_found) return false;
      // A topic that has been deleted needs no offsets.
      if (outcome.error == KafkaError::unknown_topic_or_partition && !cluster_.find_topic(topic.name)) break;
      check(outcome.error);
    }
  }
  return true;
}

Coordinators list_remote_groups(Cluster& cluster) {
  return cluster.retrying([&] {
    Coordinators groups;
    for (const int32_t broker : cluster.brokers()) {
      const auto response = cluster.call(broker, ListGroupsRequest());
      check_answer(response.error, cluster.name());
      for (const auto& group : response.groups) groups[group.group] = broker;
    }
    return groups;
  });
}

}  // namespace klog
