#pragma once

#include <mutex>
#include <optional>

#include "libklog/storage/partition/partition_writer.h"
#include "libklog/storage/partition/producer_table.h"

namespace klog {

/// A PartitionWriter that stores each batch of an idempotent producer once, also across restarts. A partition
/// has at most one: the server's. Other writers' batches have no producer that it would need to know.
///
/// Its table is klog.producers plus the log after that snapshot. The file exists before the first such batch
/// does, so a partition without it has no producers, and costs no scan.
class IdempotentWriter {
 public:
  explicit IdempotentWriter(PartitionWriter writer) : writer_(std::move(writer)) {}

  void configure(const TopicSettings& settings) { writer_.configure(settings); }

  /// Stores the batch if the verdict is `fresh`; the judgement then has its offset.
  ProducerTable::Judgement append(std::span<char> batch, Timestamp now);

  bool is_snapshot_due(int64_t after_bytes) const { return current_ && bytes_since_snapshot_ >= after_bytes; }

  /// As PartitionWriter::sync_all(). It also renews the snapshot once that is `snapshot_after_bytes` behind.
  void sync(int64_t snapshot_after_bytes, std::unique_lock<std::mutex>* others_may_append = nullptr);

 private:
  const Partition& partition() { return writer_.access().partition(); }
  void load(Timestamp now);
  void store(const ProducerTable::Snapshot& snapshot);

  PartitionWriter writer_;
  std::optional<ProducerTable::Snapshot> current_;
  int64_t bytes_since_snapshot_ = 0;
};

}  // namespace klog
