#include "libklog/client/remote/remote_group.h"

#include "libklog/base/escape.h"
#include "libklog/protocol/messages/find_coordinator.h"
#include "libklog/protocol/messages/offset_commit.h"
#include "libklog/protocol/messages/offset_fetch.h"

namespace klog {

void RemoteGroup::check(KafkaError error) const { check_answer(error, "the group " + quote(name_)); }

int32_t RemoteGroup::find_coordinator() {
  auto response = cluster_.call_any(FindCoordinatorRequest{.key = name_, .keys = {name_}});
  if (response.coordinators.empty())
    response.coordinators.push_back({name_, response.node, response.host, response.port, response.error});
  const auto& found = response.coordinators.front();
  check(found.error);
  cluster_.add_broker(found.node, found.host, found.port);
  return found.node;
}

Positions RemoteGroup::committed() {
  return retrying([&](int32_t coordinator) {
    auto response = cluster_.call(
        coordinator,
        OffsetFetchRequest{.group = name_, .groups = {{.group = name_}}, .requires_stable = true});
    if (response.groups.empty())
      response.groups.push_back({name_, std::move(response.topics), response.error});
    const auto& group = response.groups.front();
    if (group.error != KafkaError::group_id_not_found) check(group.error);
    Positions positions;
    for (const auto& topic : group.topics) {
      for (const auto& partition : topic.partitions) {
        check(partition.error);
        if (partition.offset >= Offset(0)) positions[{topic.name, partition.partition}] = partition.offset;
      }
    }
    return positions;
  });
}

bool RemoteGroup::commit(const Positions& positions, const MemberIdentity& member) {
  if (positions.empty()) return true;
  OffsetCommitRequest request{.group = name_, .generation = member.generation, .member_id = member.id};
  for (const auto& [id, offset] : positions)
    add_partition(request.topics, id.topic, {.partition = id.partition, .offset = offset, .metadata = ""});
  return retrying([&](int32_t coordinator) {
    for (const auto& topic : cluster_.call(coordinator, request).topics) {
      for (const PartitionOutcome& outcome : topic.partitions) {
        if (ends_generation(outcome.error)) return false;
        // A topic that has been deleted needs no offsets.
        if (outcome.error == KafkaError::unknown_topic_or_partition && !cluster_.find_topic(topic.name))
          break;
        check(outcome.error);
      }
    }
    return true;
  });
}

}  // namespace klog
