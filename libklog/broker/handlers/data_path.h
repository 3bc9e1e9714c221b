#pragma once

#include "libklog/broker/handlers/call.h"
#include "libklog/broker/handlers/leader_hints.h"
#include "libklog/broker/metrics/broker_meter.h"
#include "libklog/metadata/store/metadata_cache.h"
#include "libklog/metadata/store/metadata_store.h"
#include "libklog/net/server/memory_budget.h"
#include "libklog/protocol/messages/delete_records.h"
#include "libklog/protocol/messages/describe_producers.h"
#include "libklog/protocol/messages/erasures.h"
#include "libklog/protocol/messages/fetch.h"
#include "libklog/protocol/messages/list_offsets.h"
#include "libklog/protocol/messages/offset_for_leader_epoch.h"
#include "libklog/protocol/messages/produce.h"
#include "libklog/protocol/messages/replica_fetch.h"
#include "libklog/protocol/messages/write_txn_markers.h"
#include "libklog/replication/partition/fetch_session_cache.h"
#include "libklog/replication/partition/partition_table.h"

// The handlers of the requests that go to partitions. Each answers when its partitions have, and takes no
// thread meanwhile.

namespace klog {

class Eraser;
class TransactionMembership;

/// What these handlers share.
struct DataPath {
  struct Limits {
    int64_t max_request_bytes;
    int64_t max_fetch_bytes;
    Duration max_replica_lag;
  };

  MetadataCache& cache;
  PartitionTable& table;
  BrokerMeter& meter;
  ServerQueues& queues;
  Notify log;
  Limits limits;
  /// Counts the open files from which replies are being sent. Beyond it, replies are sent from memory. The
  /// replies share it, as they can outlive the broker.
  std::shared_ptr<MemoryBudget> files_in_replies;
  /// Waiting fetches share it, for the same reason.
  std::shared_ptr<FetchSessionCache> sessions;
  std::shared_ptr<FollowerSessions> followers =
      std::make_shared<FollowerSessions>(queues.timers, limits.max_replica_lag, [&led = table] {
        for (const auto& partition : led.all()) partition->check_sessions();
      });
  /// See ReplicaFetchResponse::metadata_stamp.
  std::shared_ptr<std::atomic<int64_t>> metadata_stamp = std::make_shared<std::atomic<int64_t>>();
  std::shared_ptr<LeaderHints> hints = std::make_shared<LeaderHints>(cache);
};

void handle(DataPath& path, MetadataStore& store, TransactionMembership& membership,
            Call<ProduceRequest> call);
void handle(DataPath& path, MetadataStore& store, Call<FetchRequest> call);
void handle(DataPath& path, MetadataStore& store, Call<ReplicaFetchRequest> call);
void handle(DataPath& path, Call<ListOffsetsRequest> call);
void handle(DataPath& path, Call<OffsetForLeaderEpochRequest> call);
void handle(DataPath& path, Call<DeleteRecordsRequest> call);
void handle(DataPath& path, Call<WriteTxnMarkersRequest> call);
void handle(DataPath& path, Call<DescribeProducersRequest> call);

void handle(DataPath& path, const LogDirectory& directory, Call<RecordErasureRequest> call);
FetchErasuresResponse handle(DataPath& path, const LogDirectory& directory,
                             const Call<FetchErasuresRequest>& call);
CarryOutErasuresResponse handle(DataPath& path, Eraser& eraser, const Call<CarryOutErasuresRequest>& call);

/// Finds the partitions of one request, and asks the cache only once for each run of the same topic.
class LeaderFinder {
 public:
  /// With `is_by_id`, each `name` below is the text of a topic's id.
  explicit LeaderFinder(const DataPath& path, bool is_by_id = false) : path_(path), is_by_id_(is_by_id) {}

  /// The topic's real name, which holds until a call for another topic. An unknown id is refused.
  const std::string& name_of(const std::string& name) { return is_by_id_ ? topic(name)->topic.name : name; }

  const std::shared_ptr<const TopicMetadata>& topic(const std::string& name) {
    if (is_by_id_) return topic_with_id(name);
    if (!topic_ || topic_->topic.name != name) topic_ = path_.cache.get(name);
    return topic_;
  }

  /// As PartitionTable::leader().
  std::shared_ptr<Partition> leader(const std::string& name, int32_t partition,
                                    LeaderEpoch known_to_client = LeaderEpoch(-1)) {
    return path_.table.leader(topic(name), partition, known_to_client);
  }

 private:
  /// However many ids are unknown, a lone server searches its directory only once.
  const std::shared_ptr<const TopicMetadata>& topic_with_id(const std::string& id) {
    if (topic_ && id == id_) return topic_;
    topic_ = path_.cache.find_known_by_id(id);
    id_ = id;
    if (!topic_ && !id.empty() && !std::exchange(has_searched_, true))
      topic_ = path_.cache.find_by_id(Uuid::parse(id));
    if (!topic_) refuse(KafkaError::unknown_topic_id, "no topic has that id; it may have been deleted");
    return topic_;
  }

  const DataPath& path_;
  bool is_by_id_;
  bool has_searched_ = false;
  std::string id_;
  std::shared_ptr<const TopicMetadata> topic_;
};

/// When a request that names this timeout is given up. Clients that send 0 still expect a write to succeed.
inline Deadline deadline_of(int32_t timeout_ms) {
  return deadline_after(std::clamp<Duration>(Duration(timeout_ms), Duration(500), std::chrono::minutes(2)));
}

}  // namespace klog
