#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "libklog/format/batch.h"

namespace klog {

/// Whether the batch has a producer and a sequence number. Markers and a coordinator's batches have no
/// number.
inline bool is_sequenced(const Batch& batch) {
  return batch.producer().id >= 0 && batch.producer().base_sequence >= 0 && !batch.is_control();
}

/// The last few batches of each idempotent producer of one partition, so that a batch that is sent again is
/// stored once. The rules are Kafka's. No I/O.
class ProducerTable {
 public:
  static constexpr size_t batches_remembered = 5;  ///< As many as a producer may have in flight.
  static constexpr Duration idle_life = std::chrono::hours(24);
  static constexpr size_t max_producers = 10'000;

  /// Only an IdempotentWriter, which also knows the transactions, finds a batch `outside_transaction`.
  enum class Verdict { fresh, duplicate, old_epoch, out_of_order, outside_transaction };

  struct Judgement {
    Verdict verdict = Verdict::fresh;
    Offset base_offset{-1};  ///< Where a duplicate lies.
  };

  /// A producer that is not known, or has been idle for a day, may begin anywhere.
  Judgement judge(const Batch& batch, Timestamp now) const;
  bool knows(int64_t producer_id, Timestamp now) const;
  /// `batch` has been stored, and has its offsets.
  void add(const Batch& batch, Timestamp now);

  /// The log has been cut to `end`.
  void truncate(Offset end);

  /// One remembered batch.
  struct Row {
    ProducerFields producer;
    Timestamp last_seen;
    OffsetRange offsets;
  };
  /// Each producer's are oldest first.
  std::vector<Row> rows() const;

  /// The content of klog.producers: the table as it stands below `end`, in a log of this generation.
  struct Snapshot;

 private:
  struct StoredBatch {
    int32_t base_sequence;
    int32_t offset_delta;
    Offset base_offset;
  };

  struct Producer {
    int16_t epoch = 0;
    Timestamp last_seen;
    std::vector<StoredBatch> batches;  ///< Oldest first, and never empty.
  };

  void forget_the_idle();

  std::unordered_map<int64_t, Producer> producers_;
};

struct ProducerTable::Snapshot {
  int64_t generation = 0;
  Offset end;
  ProducerTable table;

  std::string encode() const;
  /// Nothing if the bytes are damaged.
  static std::optional<Snapshot> decode(Bytes file);
};

}  // namespace klog
