#pragma once

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "libklog/format/batch.h"
#include "libklog/storage/compaction/compaction_job.h"
#include "libklog/storage/compaction/number_set.h"
#include "libklog/storage/partition/producer_table.h"

namespace klog {

/// Knows which records of the cleanable segments no newer record has replaced. Offsets may be far apart, so
/// records are identified by a dense number instead: in each segment, the records of the data batches within
/// `range` count up from that segment's entry in `first_numbers`.
struct SurvivorIndex {
  /// Batches that end before this range are deleted already. Batches that end after it are not compacted,
  /// since the range stops at the first open transaction.
  OffsetRange range;
  /// The newest record of each key and all records without a key, unless they were aborted.
  NumberSet survivors;
  std::vector<int64_t> first_numbers = {};
  /// Where a producer's last data batch ends or, if it has none, its last marker. `last_batches` is by
  /// producer id.
  struct LastBatch {
    bool is_data = false;
    Offset end;

    auto operator<=>(const LastBatch&) const = default;
  };
  std::unordered_map<int64_t, LastBatch> last_batches = {};
  /// Each producer's last marker, by producer id.
  struct LastMarker {
    Offset end;
    Timestamp time;

    auto operator<=>(const LastMarker&) const = default;
  };
  std::unordered_map<int64_t, LastMarker> last_markers = {};
  /// By producer id, the end offsets of the batches that the producer may still send again, greatest first.
  /// It is filled only where a server keeps track of producers.
  std::unordered_map<int64_t, std::array<Offset, ProducerTable::batches_remembered>> repeatable = {};
  int passes = 0;

  bool is_deleted(const Batch& batch) const { return batch.next_offset() <= range.start; }
  bool is_beyond(const Batch& batch) const { return batch.next_offset() > range.end; }
  bool is_last_of_its_producer(const Batch& batch) const {
    const auto last = last_batches.find(batch.producer().id);
    return last != last_batches.end() && last->second.end == batch.next_offset();
  }
  /// Whether the batch's producer has ended its last transaction before `time`.
  bool has_ended_before(const Batch& batch, Timestamp time) const {
    const auto last = last_markers.find(batch.producer().id);
    return last != last_markers.end() && last->second.end >= batch.next_offset() && last->second.time < time;
  }
  bool may_be_repeated(const Batch& batch) const {
    const auto ends = repeatable.find(batch.producer().id);
    return ends != repeatable.end() && std::ranges::count(ends->second, batch.next_offset()) > 0;
  }
};

/// Builds the index. It reads the cleanable segments once if the dirty ones' keys fit the memory. Otherwise
/// it takes several passes, each for one share of the keys' hash values.
SurvivorIndex build_survivor_index(const CompactionJob& job);

}  // namespace klog
