#pragma once

#include <span>
#include <vector>

#include "libklog/format/transaction_index.h"
#include "libklog/storage/segment/segment.h"

// A segment's .txnindex, by which Kafka hides aborted records. klog's own readers go by the markers instead.

namespace klog {

/// Makes the index right from `offsets.start` on, where `aborted` lists the abort markers up to
/// `offsets.end`. It writes only what is missing or wrong, and drops the entries from `offsets.end` on. The
/// caller holds the write lock.
void update_transaction_index(FileSystem& fs, const Segment& segment, OffsetRange offsets,
                              std::span<const AbortedTransaction> aborted);

/// Makes the index and its name durable, if the segment has one.
void sync_transaction_index(FileSystem& fs, const Segment& segment);

/// Returns the entries that are plausible, in the file's order.
std::vector<AbortedTransaction> read_transaction_index(FileSystem& fs, const Segment& segment);

/// Durably replaces the index, or removes it if there are no entries. The caller holds the write lock.
void replace_transaction_index(FileSystem& fs, const Segment& segment,
                               std::span<const AbortedTransaction> aborted);

}  // namespace klog
