#pragma once

#include <memory>
#include <optional>

#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/partition/partition_reader.h"
#include "libklog/storage/partition/transaction_cache.h"
#include "libklog/storage/partition/transaction_outcomes.h"
#include "libklog/storage/partition/writer_verdicts.h"

namespace klog {

enum class Isolation {
  /// Leaves out aborted transactions, and all from the start of the oldest open one or from a cluster's high
  /// watermark.
  committed,
  uncommitted,  ///< Everything, to the end of the files.
};

/// A PartitionReader that gives only what a consumer may see. Control batches pass: they take up offsets.
/// The transaction of a dead writer on a path holds it back no more than one that has its marker.
class VisibleReader {
 public:
  /// With `shared`, which must outlive it, the reader builds on what earlier readers know of transactions.
  /// It then leaves a dead writer's transaction open, since the server that shares the cache writes its
  /// markers.
  VisibleReader(PartitionDirectory partition, Isolation isolation, ReadEvents events,
                TransactionCache* shared = nullptr);

  /// Where the records that may be seen now end. Under `committed`, that is Kafka's last stable offset.
  LogEnd find_end();

  void seek(Offset offset);
  void resume(Offset offset);
  std::optional<FetchedBatch> next();
  Offset position() const { return reader_.position(); }
  Damage as_damage(const Batch& batch, std::string cause) const {
    return reader_.as_damage(batch, std::move(cause));
  }
  void rest();
  void close_file();
  /// Whether the last next() has stopped at the transaction of a writer on a path. The writer's death would
  /// let the reader go on, but changes nothing in the partition.
  bool awaits_local_writer() const { return awaits_local_writer_; }

  const PartitionDirectory& partition() const { return reader_.partition(); }

 private:
  void track_transactions_if_needed(bool has_met_one);
  void catch_up();
  bool judge_writers(const TransactionCache::Open& open);
  bool look_at_watermark();
  bool is_stable(const FetchedBatch& fetched);
  void report_damage_ahead();
  bool is_committed(const Batch& batch);

  Isolation isolation_;
  ReadEvents events_;
  PartitionReader reader_;
  Offset committed_below_;  ///< A cluster's high watermark, as last seen.
  bool has_judged_partition_ = false;
  std::unique_ptr<TransactionCache> own_cache_;
  TransactionCache* cache_;                     ///< Null until it is needed, unless it is shared.
  std::optional<TransactionCache::Open> open_;  ///< Nothing for as long as there can be no transactions.
  std::optional<Offset> reported_damage_;
  /// It outlasts each rest, or a long transaction would be read to its end again for each of its batches.
  std::optional<TransactionOutcomes> outcomes_;
  int64_t generation_of_outcomes_ = 0;
  WriterVerdicts verdicts_;
  bool awaits_local_writer_ = false;
  bool has_told_of_verdict_ = false;
};

}  // namespace klog
