#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "libklog/format/control_record.h"
#include "libklog/format/record_decoder.h"
#include "libklog/storage/partition/partition_reader.h"

namespace klog {

/// Finds out how transactions ended, by reading ahead to their markers. It needs no .txnindex, which a copy
/// of a partition may lack, and costs nothing where there are no transactions.
class TransactionOutcomes {
 public:
  /// With `skip_damage` it reads past damage in silence, since the reader behind it will tell.
  TransactionOutcomes(const PartitionDirectory& partition, bool skip_damage);

  struct Marker {
    Offset offset;
    ControlType type;
  };

  /// The marker that ends the transaction of `batch`, if there is one. Asking for a batch before the last
  /// one starts the search over.
  std::optional<Marker> marker_of(const Batch& batch);
  std::optional<ControlType> of(const Batch& batch) {
    const auto marker = marker_of(batch);
    return marker ? std::optional(marker->type) : std::nullopt;
  }
  /// Closes the open file, and keeps the markers that it has found.
  void rest() { ahead_.rest(); }

 private:
  bool read_next_marker();

  PartitionReader ahead_;
  Offset last_asked_;
  RecordDecoder decoder_;
  std::unordered_map<int64_t, std::deque<Marker>> markers_;  ///< By producer, up to the position of ahead_.
};

}  // namespace klog
