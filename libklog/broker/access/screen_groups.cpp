#include "libklog/broker/access/screening.h"
#include "libklog/broker/access/sifting.h"

namespace klog {
namespace {

using Operation = AccessOperation;
using Kind = ResourceKind;

constexpr KafkaError group_denied = KafkaError::group_authorization_failed;

template <typename Request>
Verdict<Request> require_on_group(const Permits& permits, Operation operation, const Call<Request>& call) {
  if (permits.grant(operation, Kind::group, call.request.group)) return {};
  return typename Request::Response{.error = group_denied};
}

/// The offsets of a topic that the peer may not describe are refused if it has named it, and left out if not.
void hide_offsets(const Permits& permits, bool are_named, ByTopic<OffsetFetchResponse::Partition>& topics) {
  const auto hidden = take_denied(
      topics, [&](const auto& topic) { return permits.has(Operation::describe, Kind::topic, topic.name); });
  if (!are_named) return;
  for (const auto& topic : hidden)
    topics.push_back(
        refuse_partitions<OffsetFetchResponse::Partition>(topic, KafkaError::topic_authorization_failed));
}

Verdict<OffsetFetchRequest> screen_one_group(const Permits& permits, Call<OffsetFetchRequest>& call) {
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

}  // namespace

Verdict<FindCoordinatorRequest> screen(const Screen& by, Call<FindCoordinatorRequest>& call) {
  if (call.request.key_type != 0) return {};  // There is no other kind of coordinator to find.
  const auto is_allowed = [&](const std::string& group) {
    return by.permits.grant(Operation::describe, Kind::group, group);
  };
  if (call.version() < 4 && !is_allowed(call.request.key))
    return FindCoordinatorResponse{.error = group_denied};
  sift(call, call.request.keys, &FindCoordinatorResponse::coordinators, is_allowed,
       [](const std::string& group) {
         return FindCoordinatorResponse::Coordinator{.key = group, .error = group_denied};
       });
  return {};
}

Verdict<JoinGroupRequest> screen(const Screen& by, Call<JoinGroupRequest>& call) {
  return require_on_group(by.permits, Operation::read, call);
}

Verdict<SyncGroupRequest> screen(const Screen& by, Call<SyncGroupRequest>& call) {
  return require_on_group(by.permits, Operation::read, call);
}

Verdict<HeartbeatRequest> screen(const Screen& by, Call<HeartbeatRequest>& call) {
  return require_on_group(by.permits, Operation::read, call);
}

Verdict<LeaveGroupRequest> screen(const Screen& by, Call<LeaveGroupRequest>& call) {
  return require_on_group(by.permits, Operation::read, call);
}

Verdict<OffsetCommitRequest> screen(const Screen& by, Call<OffsetCommitRequest>& call) {
  if (!by.permits.grant(Operation::read, Kind::group, call.request.group)) {
    OffsetCommitResponse response;
    for (const auto& topic : call.request.topics)
      response.topics.push_back(refuse_partitions<PartitionOutcome>(topic, group_denied));
    return response;
  }
  sift_topics(by.permits, Operation::read, call);
  return {};
}

Verdict<OffsetFetchRequest> screen(const Screen& by, Call<OffsetFetchRequest>& call) {
  if (call.version() < 8) return screen_one_group(by.permits, call);
  std::set<std::string> naming_topics;
  for (const OffsetFetchRequest::Group& asked : call.request.groups) {
    if (asked.topics) naming_topics.insert(asked.group);
  }
  // A group that is asked for twice is answered once, and must not pass one form off as the other.
  std::erase_if(call.request.groups,
                [&](const auto& asked) { return !asked.topics && naming_topics.contains(asked.group); });
  call.amendments.emplace_back([permits = by.permits, naming_topics](OffsetFetchResponse& response) {
    for (OffsetFetchResponse::Group& group : response.groups)
      hide_offsets(permits, naming_topics.contains(group.group), group.topics);
  });
  sift(
      call, call.request.groups, &OffsetFetchResponse::groups,
      [&](const auto& asked) { return by.permits.grant(Operation::describe, Kind::group, asked.group); },
      [](const auto& asked) {
        return OffsetFetchResponse::Group{.group = asked.group, .error = group_denied};
      });
  return {};
}

Verdict<OffsetDeleteRequest> screen(const Screen& by, Call<OffsetDeleteRequest>& call) {
  auto refusal = require_on_group(by.permits, Operation::remove, call);
  if (!refusal) sift_topics(by.permits, Operation::read, call);
  return refusal;
}

Verdict<DescribeGroupsRequest> screen(const Screen& by, Call<DescribeGroupsRequest>& call) {
  if (call.request.wants_operations) {
    call.amendments.emplace_back([permits = by.permits](DescribeGroupsResponse& response) {
      for (auto& group : response.groups) group.operations = permits.operations_on(Kind::group, group.group);
    });
  }
  sift(
      call, call.request.groups, &DescribeGroupsResponse::groups,
      [&](const std::string& group) { return by.permits.grant(Operation::describe, Kind::group, group); },
      [](const std::string& group) { return DescribeGroupsResponse::Group{group_denied, group}; });
  return {};
}

Verdict<ListGroupsRequest> screen(const Screen& by, Call<ListGroupsRequest>& call) {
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

Verdict<DeleteGroupsRequest> screen(const Screen& by, Call<DeleteGroupsRequest>& call) {
  sift(
      call, call.request.groups, &DeleteGroupsResponse::groups,
      [&](const std::string& group) { return by.permits.grant(Operation::remove, Kind::group, group); },
      [](const std::string& group) { return DeleteGroupsResponse::Group{group, group_denied}; });
  return {};
}

}  // namespace klog
