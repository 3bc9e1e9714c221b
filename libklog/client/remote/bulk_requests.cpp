#include "libklog/client/remote/bulk_requests.h"

#include "libklog/client/remote/group_descriptions.h"
#include "libklog/protocol/messages/delete_records.h"
#include "libklog/protocol/messages/describe_log_dirs.h"
#include "libklog/protocol/messages/list_offsets.h"

namespace klog {
namespace {

constexpr size_t partitions_per_request = 2000;
/// Each deletion is synced, and all must end within the request's timeout.
constexpr size_t deletions_per_request = 200;
constexpr size_t groups_per_request = 500;

/// Calls `ask(broker, some)` for each run of at most `limit` items, until that broker fails.
template <typename Item, typename Ask>
void ask_in_runs(const std::map<int32_t, std::vector<Item>>& by_broker, size_t limit, Ask ask) {
  for (const auto& entry : by_broker) {
    best_effort("the caller asks for the rest one by one", [&] {
      for (std::span<const Item> rest = entry.second; !rest.empty();) {
        const std::span<const Item> some = rest.first(std::min(rest.size(), limit));
        ask(entry.first, some);
        rest = rest.subspan(some.size());
      }
    });
  }
}

template <typename Ask>
void ask_each_leader(Cluster& cluster, Patience& patience, const std::vector<TopicPartition>& partitions,
                     size_t limit, Ask ask) {
  std::map<int32_t, std::vector<TopicPartition>> by_leader;
  best_effort("the caller asks for the rest one by one", [&] {
    for (const TopicPartition& id : partitions) {
      if (const int32_t leader = cluster.placement(id).leader; leader >= 0) by_leader[leader].push_back(id);
    }
  });
  cluster.try_for(patience, [&] { ask_in_runs(by_leader, limit, ask); });
}

template <typename Ask>
void ask_each_coordinator(const Coordinators& groups, Ask ask) {
  std::map<int32_t, std::vector<std::string>> by_coordinator;
  for (const auto& [name, broker] : groups) by_coordinator[broker].push_back(name);
  ask_in_runs(by_coordinator, groups_per_request, ask);
}

}  // namespace

OffsetsByPartition try_list_offsets(Cluster& cluster, Patience& patience,
                                    const std::vector<TopicPartition>& partitions, Timestamp time) {
  OffsetsByPartition offsets;
  const auto ask = [&](int32_t leader, std::span<const TopicPartition> some) {
    ListOffsetsRequest request;
    for (const TopicPartition& id : some)
      add_partition(request.topics, id.topic, {id.partition, cluster.placement(id).leader_epoch, time});
    for (const auto& topic : cluster.call(leader, std::move(request)).topics) {
      for (const auto& answer : topic.partitions) {
        if (answer.error == KafkaError::none) offsets[{topic.name, answer.partition}] = answer.offset;
      }
    }
  };
  ask_each_leader(cluster, patience, partitions, partitions_per_request, ask);
  return offsets;
}

std::map<TopicPartition, OffsetRange> try_find_logs(Cluster& cluster, Patience& patience,
                                                    const std::vector<TopicPartition>& partitions) {
  // The starts come first, so that none lies beyond its end.
  const OffsetsByPartition starts =
      try_list_offsets(cluster, patience, partitions, ListOffsetsRequest::earliest);
  std::vector<TopicPartition> answering;
  for (const auto& [id, start] : starts) answering.push_back(id);
  std::map<TopicPartition, OffsetRange> logs;
  for (const auto& [id, end] : try_list_offsets(cluster, patience, answering, ListOffsetsRequest::latest)) {
    if (const auto start = starts.find(id); start != starts.end()) logs[id] = {start->second, end};
  }
  return logs;
}

std::map<TopicPartition, int64_t> try_find_sizes(Cluster& cluster, Patience& patience,
                                                 const std::vector<TopicPartition>& partitions) {
  std::map<TopicPartition, int64_t> sizes;
  const auto ask = [&](int32_t leader, std::span<const TopicPartition> some) {
    sizes.merge(ask_sizes(cluster, leader, some));
  };
  ask_each_leader(cluster, patience, partitions, partitions_per_request, ask);
  return sizes;
}

std::map<TopicPartition, int64_t> ask_sizes(Cluster& cluster, int32_t broker,
                                            std::span<const TopicPartition> partitions) {
  std::map<TopicPartition, int64_t> sizes;
  DescribeLogDirsRequest request{ByTopic<int32_t>()};
  for (const TopicPartition& id : partitions) {
    add_partition(*request.topics, id.topic, id.partition);
    sizes[id] = 0;
  }
  for (const auto& directory : cluster.call(broker, std::move(request)).directories) {
    for (const auto& topic : directory.topics) {
      for (const auto& partition : topic.partitions) {
        const auto size = sizes.find({topic.name, partition.partition});
        if (size != sizes.end() && !partition.is_future) size->second += partition.bytes;
      }
    }
  }
  return sizes;
}

std::set<TopicPartition> try_delete_records(Cluster& cluster, Patience& patience,
                                            const OffsetsByPartition& before) {
  std::vector<TopicPartition> partitions;
  for (const auto& [id, offset] : before) partitions.push_back(id);
  std::set<TopicPartition> done;
  const auto ask = [&](int32_t leader, std::span<const TopicPartition> some) {
    DeleteRecordsRequest request;
    for (const TopicPartition& id : some)
      add_partition(request.topics, id.topic, {id.partition, before.at(id)});
    for (const auto& topic : cluster.call(leader, std::move(request)).topics) {
      for (const auto& answer : topic.partitions) {
        if (answer.error == KafkaError::none) done.insert({topic.name, answer.partition});
      }
    }
  };
  ask_each_leader(cluster, patience, partitions, deletions_per_request, ask);
  return done;
}

ProducersByPartition try_find_open_producers(Cluster& cluster, Patience& patience,
                                             const std::vector<TopicPartition>& partitions) {
  ProducersByPartition found;
  const auto ask = [&](int32_t leader, std::span<const TopicPartition> some) {
    found.merge(ask_open_producers(cluster, leader, some, /*must_answer=*/false));
  };
  ask_each_leader(cluster, patience, partitions, partitions_per_request, ask);
  return found;
}

ProducersByPartition ask_open_producers(Cluster& cluster, int32_t broker,
                                        std::span<const TopicPartition> partitions, bool must_answer) {
  DescribeProducersRequest request;
  for (const TopicPartition& id : partitions) add_partition(request.topics, id.topic, id.partition);
  ProducersByPartition found;
  auto response = cluster.call(broker, std::move(request));
  for (auto& topic : response.topics) {
    for (auto& answer : topic.partitions) {
      const TopicPartition id{topic.name, answer.partition};
      if (must_answer) check_answer(answer.error, fmt::format("{}", id), answer.message);
      std::erase_if(answer.producers,
                    [](const OpenProducer& one) { return one.transaction_start < Offset(0); });
      if (answer.error == KafkaError::none) found[id] = std::move(answer.producers);
    }
  }
  return found;
}

std::map<std::string, DescribeGroupsResponse::Group> try_describe_groups(Cluster& cluster,
                                                                         const Coordinators& groups) {
  std::map<std::string, DescribeGroupsResponse::Group> described;
  ask_each_coordinator(groups, [&](int32_t coordinator, std::span<const std::string> some) {
    for (DescribeGroupsResponse::Group& group : ask_group_descriptions(cluster, coordinator, some)) {
      if (group.error == KafkaError::none) described.emplace(std::string(group.group), std::move(group));
    }
  });
  return described;
}

std::map<std::string, GroupOffsets> try_fetch_commits(Cluster& cluster, const Coordinators& groups) {
  std::map<std::string, GroupOffsets> commits;
  ask_each_coordinator(groups, [&](int32_t coordinator, std::span<const std::string> some) {
    OffsetFetchRequest request{.group = some.front()};
    for (const std::string& name : some) request.groups.push_back({.group = name});
    for (const OffsetFetchResponse::Group& group : cluster.call(coordinator, std::move(request)).groups) {
      best_effort("the caller asks for this group alone",
                  [&] { commits.emplace(group.group, commits_in(group)); });
    }
  });
  return commits;
}

}  // namespace klog
