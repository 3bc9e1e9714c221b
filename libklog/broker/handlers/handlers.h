#pragma once

#include "libklog/broker/broker.h"
#include "libklog/broker/call.h"
#include "libklog/protocol/messages/alter_configs.h"
#include "libklog/protocol/messages/create_partitions.h"
#include "libklog/protocol/messages/create_topics.h"
#include "libklog/protocol/messages/delete_records.h"
#include "libklog/protocol/messages/delete_topics.h"
#include "libklog/protocol/messages/describe_cluster.h"
#include "libklog/protocol/messages/describe_configs.h"
#include "libklog/protocol/messages/describe_log_dirs.h"
#include "libklog/protocol/messages/fetch.h"
#include "libklog/protocol/messages/find_coordinator.h"
#include "libklog/protocol/messages/incremental_alter_configs.h"
#include "libklog/protocol/messages/init_producer_id.h"
#include "libklog/protocol/messages/list_offsets.h"
#include "libklog/protocol/messages/list_partition_reassignments.h"
#include "libklog/protocol/messages/metadata.h"
#include "libklog/protocol/messages/offset_for_leader_epoch.h"
#include "libklog/protocol/messages/produce.h"

// One handler for each request, on a worker's thread. Those of groups are in group_handlers.h.

namespace klog {

// These answer when they are ready.
void handle(Broker& broker, Call<ProduceRequest> call);
void handle(Broker& broker, Call<FetchRequest> call);

InitProducerIdResponse handle(Broker& broker, const Call<InitProducerIdRequest>& call);
ListOffsetsResponse handle(Broker& broker, const Call<ListOffsetsRequest>& call);
OffsetForLeaderEpochResponse handle(Broker& broker, const Call<OffsetForLeaderEpochRequest>& call);
DeleteRecordsResponse handle(Broker& broker, const Call<DeleteRecordsRequest>& call);

MetadataResponse handle(Broker& broker, const Call<MetadataRequest>& call);
FindCoordinatorResponse handle(Broker& broker, const Call<FindCoordinatorRequest>& call);
DescribeClusterResponse handle(Broker& broker, const Call<DescribeClusterRequest>& call);
DescribeLogDirsResponse handle(Broker& broker, const Call<DescribeLogDirsRequest>& call);
ListPartitionReassignmentsResponse handle(Broker& broker,
                                          const Call<ListPartitionReassignmentsRequest>& call);

CreateTopicsResponse handle(Broker& broker, const Call<CreateTopicsRequest>& call);
CreatePartitionsResponse handle(Broker& broker, const Call<CreatePartitionsRequest>& call);
DeleteTopicsResponse handle(Broker& broker, const Call<DeleteTopicsRequest>& call);
DescribeConfigsResponse handle(Broker& broker, const Call<DescribeConfigsRequest>& call);
AlterConfigsResponse handle(Broker& broker, const Call<AlterConfigsRequest>& call);
AlterConfigsResponse handle(Broker& broker, const Call<IncrementalAlterConfigsRequest>& call);

}  // namespace klog
