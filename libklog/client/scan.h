#pragma once

#include <cstdint>
#include <optional>

#include "libklog/client/consumer.h"
#include "libklog/client/record_stream.h"

namespace klog {

/// Which records of a consumer's partitions are wanted, and in what order.
struct Selection {
  Offset from{0};
  bool from_end = false;      ///< Instead of `from`.
  Offset to = Offset::max();  ///< Exclusive.
  RecordFilter filter = {};
  std::optional<int64_t> tail = {};  ///< Only so many of each partition's last.
  int64_t count = INT64_MAX;         ///< In all.
  bool latest = false;         ///< Only each key's newest value. What a follower sees later is not thinned.
  bool merge = false;          ///< By timestamp, instead of one partition after the other.
  bool whole_batches = false;  ///< As they are stored, or cut to fit, instead of records.
  bool follow = false;         ///< Go on beyond the end as it was at the start.
};

class RecordSink {
 public:
  virtual ~RecordSink() = default;

  virtual void take(const TopicPartition& id, std::span<const Record> records) = 0;
  virtual void take(const Batch& batch) = 0;
  /// Called before each wait, after the first records that end one, and at the end.
  virtual void flush() = 0;
};

/// Hands the selected records to `sink`, until there are no more or `limit` comes. Returns how many.
int64_t scan(Consumer& consumer, const Selection& selection, RecordSink& sink, const WaitLimit& limit = {});

}  // namespace klog
