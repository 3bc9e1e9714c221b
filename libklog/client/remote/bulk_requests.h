#pragma once

#include <map>
#include <set>
#include <span>

#include "libklog/client/remote/cluster.h"
#include "libklog/client/remote/remote_group.h"
#include "libklog/protocol/messages/describe_groups.h"
#include "libklog/protocol/messages/describe_producers.h"

// Requests about many partitions or groups at once, so that the round trips do not grow with their number.
//
// Each function tries once, and leaves out whatever has not been answered well. The caller asks for the rest
// one by one, and so gets the retries and the errors of a single request.

namespace klog {

using OffsetsByPartition = std::map<TopicPartition, Offset>;

/// Asks for the offset at `time`, which is ListOffsetsRequest::earliest or latest. Open transactions count.
OffsetsByPartition try_list_offsets(Cluster& cluster, Patience& patience,
                                    const std::vector<TopicPartition>& partitions, Timestamp time);
/// Asks for the start and the end of each log.
std::map<TopicPartition, OffsetRange> try_find_logs(Cluster& cluster, Patience& patience,
                                                    const std::vector<TopicPartition>& partitions);
/// Asks for the bytes that each leader holds. A size that this user may not see is 0.
std::map<TopicPartition, int64_t> try_find_sizes(Cluster& cluster, Patience& patience,
                                                 const std::vector<TopicPartition>& partitions);
/// One request of try_find_sizes(), which may throw.
std::map<TopicPartition, int64_t> ask_sizes(Cluster& cluster, int32_t broker,
                                            std::span<const TopicPartition> partitions);
/// Deletes the records below these offsets, and returns the partitions in which that has succeeded.
std::set<TopicPartition> try_delete_records(Cluster& cluster, Patience& patience,
                                            const OffsetsByPartition& before);

using OpenProducer = DescribeProducersResponse::Producer;
using ProducersByPartition = std::map<TopicPartition, std::vector<OpenProducer>>;

/// Asks for the producers that have a transaction open in each partition.
ProducersByPartition try_find_open_producers(Cluster& cluster, Patience& patience,
                                             const std::vector<TopicPartition>& partitions);
/// One request of try_find_open_producers(), which may throw. With `must_answer`, so does a partition's
/// error.
ProducersByPartition ask_open_producers(Cluster& cluster, int32_t broker,
                                        std::span<const TopicPartition> partitions, bool must_answer);

std::map<std::string, DescribeGroupsResponse::Group> try_describe_groups(Cluster& cluster,
                                                                         const Coordinators& groups);
/// A broker before Kafka 3.0 takes one group in a request, so all of its groups are left out.
std::map<std::string, GroupOffsets> try_fetch_commits(Cluster& cluster, const Coordinators& groups);

}  // namespace klog
