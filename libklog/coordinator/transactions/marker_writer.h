#pragma once

#include <map>
#include <mutex>

#include "libklog/metadata/store/metadata_cache.h"
#include "libklog/protocol/messages/transaction_peers.h"
#include "libklog/replication/partition/partition_table.h"

namespace klog {

/// Writes a coordinator's markers into the partitions that this broker leads. Any thread may call it.
///
/// An attempt that its coordinator has given up may arrive after the one that succeeded, and after the next
/// transaction has begun. Three checks drop it. It must be meant for the partition's present leader epoch.
/// Within that epoch, this class remembers the latest repeated attempt. And the partition remembers the
/// latest coordinator.
class MarkerWriter {
 public:
  MarkerWriter(MetadataCache& metadata, PartitionTable& partitions, Notify log)
      : metadata_(metadata), partitions_(partitions), log_(std::move(log)) {}

  /// `done` is called once, on any thread, and must not block.
  void write(const WriteMarkersRequest& request, std::function<void(WriteMarkersResponse)> done);

 private:
  using Key = std::pair<TopicPartition, int64_t>;  ///< With the producer's id.
  using Attempt = std::pair<LeaderEpoch, int64_t>;
  struct Repeat {
    Attempt attempt;
    Deadline forgotten_at;
  };

  void append(const WriteMarkersRequest& request, const Key& key, LeaderEpoch leader_epoch,
              const std::function<void(KafkaError)>& done);
  void note_repeat(const Key& key, const Attempt& attempt);
  bool is_overtaken(const Key& key, const Attempt& attempt);

  MetadataCache& metadata_;
  PartitionTable& partitions_;
  const Notify log_;
  std::mutex mutex_;
  std::map<Key, Repeat> repeats_;
  Deadline next_pruning_ = {};
};

}  // namespace klog
