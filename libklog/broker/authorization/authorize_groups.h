#pragma once

#include <algorithm>
#include <set>

#include "libklog/broker/authorization/authorizer.h"
#include "libklog/broker/handlers/group_handlers.h"
#include "libklog/protocol/messages/find_coordinator.h"

// The permissions that the requests about consumer groups need.

namespace klog::authorization {

template <typename Request>
Verdict<Request> require_on_group(const Permits& permits, Operation operation, const Call<Request>& call) {
  if (permits.grant(operation, Kind::group, call.request.group)) return {};
  return typename Request::Response{.error = group_denied};
}

/// Takes the topics that the peer may not describe out of a group's offsets. If the request has named its
/// topics, each of them is refused instead.
inline void hide_offsets(const Permits& permits, bool are_named,
                         ByTopic<OffsetFetchResponse::Partition>& topics) {
  const auto hidden = take_denied(
      topics, [&](const auto& topic) { return permits.has(Operation::describe, Kind::topic, topic.name); });
  if (!are_named) return;
  for (const auto& topic : hidden)
    topics.push_back(refuse_partitions<OffsetFetchResponse::Partition>(topic, topic_denied));
}

inline Verdict<OffsetFetchRequest> authorize_one_group(const Permits& permits,
                                                       Call<OffsetFetchRequest>& call) {
  if (!permits.grant(Operation::describe, Kind::group, call.request.group)) {
    OffsetFetchResponse response{.error = group_denied};
    for (const auto& topic : call.request.topics.value_or(ByTopic<int32_t>()))
      response.topics.push_back(refuse_partitions<OffsetFetchResponse::Partition>(topic, group_denied));
    return response;
  }
  call.amendments.emplace_back(
      [permits, are_named = call.request.topics.has_value()](OffsetFetchResponse& response) {
        hide_offsets(permits, are_named, response.topics);
      });
  return {};
}

inline Verdict<FindCoordinatorRequest> authorize(const Authorizer& by, Call<FindCoordinatorRequest>& call) {
  const bool is_group = call.request.key_type == FindCoordinatorRequest::group_key;
  // There is no third kind of coordinator to find.
  if (!is_group && call.request.key_type != FindCoordinatorRequest::transaction_key) return {};
  const KafkaError denied = is_group ? group_denied : transactional_id_denied;
  const auto is_allowed = [&](const std::string& key) {
    return by.permits.grant(Operation::describe, is_group ? Kind::group : Kind::transactional_id, key);
  };
  if (call.version() < 4 && !is_allowed(call.request.key)) return FindCoordinatorResponse{.error = denied};
  authorize_each(call, call.request.keys, &FindCoordinatorResponse::coordinators, is_allowed,
                 [&](const std::string& key) {
                   return FindCoordinatorResponse::Coordinator{.key = key, .error = denied};
                 });
  return {};
}

template <OneOf<JoinGroupRequest, SyncGroupRequest, HeartbeatRequest, LeaveGroupRequest> Request>
Verdict<Request> authorize(const Authorizer& by, Call<Request>& call) {
  return require_on_group(by.permits, Operation::read, call);
}

/// A pattern needs no permission. It matches only the topics that the peer may describe.
inline Verdict<ConsumerGroupHeartbeatRequest> authorize(const Authorizer& by,
                                                        Call<ConsumerGroupHeartbeatRequest>& call) {
  if (auto refusal = require_on_group(by.permits, Operation::read, call)) return refusal;
  for (const std::string& topic : call.request.topics.value_or(std::vector<std::string>())) {
    if (!by.permits.grant(Operation::describe, Kind::topic, topic))
      return ConsumerGroupHeartbeatResponse{.error = topic_denied};
  }
  return {};
}

inline Verdict<OffsetCommitRequest> authorize(const Authorizer& by, Call<OffsetCommitRequest>& call) {
  if (!by.permits.grant(Operation::read, Kind::group, call.request.group)) {
    OffsetCommitResponse response;
    for (const auto& topic : call.request.topics)
      response.topics.push_back(refuse_partitions<PartitionOutcome>(topic, group_denied));
    return response;
  }
  // The handlers of both requests for offsets authorize the topics that they find for ids.
  if (call.version() < OffsetCommitRequest::first_version_by_id)
    authorize_topics(by.permits, Operation::read, call);
  return {};
}

inline Verdict<OffsetFetchRequest> authorize(const Authorizer& by, Call<OffsetFetchRequest>& call) {
  if (call.version() < 8) return authorize_one_group(by.permits, call);
  std::set<std::string> naming_topics;
  for (const OffsetFetchRequest::Group& asked : call.request.groups) {
    if (asked.topics) naming_topics.insert(asked.group);
  }
  // A group that is asked for twice is answered once, and must not pass one form off as the other.
  std::erase_if(call.request.groups,
                [&](const auto& asked) { return !asked.topics && naming_topics.contains(asked.group); });
  if (call.version() < OffsetFetchRequest::first_version_by_id) {
    call.amendments.emplace_back([permits = by.permits, naming_topics](OffsetFetchResponse& response) {
      for (OffsetFetchResponse::Group& group : response.groups)
        hide_offsets(permits, naming_topics.contains(group.group), group.topics);
    });
  }
  authorize_each(
      call, call.request.groups, &OffsetFetchResponse::groups,
      [&](const auto& asked) { return by.permits.grant(Operation::describe, Kind::group, asked.group); },
      [](const auto& asked) {
        return OffsetFetchResponse::Group{.group = asked.group, .error = group_denied};
      });
  return {};
}

inline Verdict<OffsetDeleteRequest> authorize(const Authorizer& by, Call<OffsetDeleteRequest>& call) {
  auto refusal = require_on_group(by.permits, Operation::remove, call);
  if (!refusal) authorize_topics(by.permits, Operation::read, call);
  return refusal;
}

inline Verdict<DescribeGroupsRequest> authorize(const Authorizer& by, Call<DescribeGroupsRequest>& call) {
  authorize_each(
      call, call.request.groups, &DescribeGroupsResponse::groups,
      [&](const std::string& group) { return by.permits.grant(Operation::describe, Kind::group, group); },
      [](const std::string& group) { return DescribeGroupsResponse::Group{group_denied, group}; });
  return {};
}

inline bool may_see_topics_of(const Permits& permits, const ConsumerGroupDescribeResponse::Group& group) {
  std::set<std::string> topics;
  for (const auto& member : group.members) {
    for (const auto& topic : member.assignment.topics) topics.insert(topic.name);
    for (const auto& topic : member.target.topics) topics.insert(topic.name);
  }
  return std::ranges::all_of(
      topics, [&](const std::string& topic) { return permits.has(Operation::describe, Kind::topic, topic); });
}

inline Verdict<ConsumerGroupDescribeRequest> authorize(const Authorizer& by,
                                                       Call<ConsumerGroupDescribeRequest>& call) {
  using Group = ConsumerGroupDescribeResponse::Group;
  call.amendments.emplace_back([permits = by.permits](ConsumerGroupDescribeResponse& response) {
    for (Group& group : response.groups) {
      if (!may_see_topics_of(permits, group))
        group = Group{topic_denied, "the group reads a topic that this user may not describe", group.group};
    }
  });
  authorize_each(
      call, call.request.groups, &ConsumerGroupDescribeResponse::groups,
      [&](const std::string& group) { return by.permits.grant(Operation::describe, Kind::group, group); },
      [](const std::string& group) { return Group{.error = group_denied, .group = group}; });
  return {};
}

inline Verdict<ListGroupsRequest> authorize(const Authorizer& by, Call<ListGroupsRequest>& call) {
  if (!by.permits.by_files().grant(Operation::describe, Kind::group, "*"))
    return ListGroupsResponse{.error = group_denied};
  if (by.permits.has(Operation::describe, Kind::cluster)) return {};
  call.amendments.emplace_back([permits = by.permits](ListGroupsResponse& response) {
    std::erase_if(response.groups, [&](const auto& group) {
      return !permits.has(Operation::describe, Kind::group, group.group);
    });
  });
  return {};
}

inline Verdict<DeleteGroupsRequest> authorize(const Authorizer& by, Call<DeleteGroupsRequest>& call) {
  authorize_each(
      call, call.request.groups, &DeleteGroupsResponse::groups,
      [&](const std::string& group) { return by.permits.grant(Operation::remove, Kind::group, group); },
      [](const std::string& group) { return DeleteGroupsResponse::Group{group, group_denied}; });
  return {};
}

}  // namespace klog::authorization
