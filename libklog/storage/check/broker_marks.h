#pragma once

#include "libklog/format/checkpoint.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

/// What Kafka has noted in a log directory about its partitions. Read it before them: logs only grow past it.
/// A checkpoint that is missing or damaged counts as empty.
struct BrokerMarks {
  static BrokerMarks read(FileSystem& fs, const Path& log_directory);

  bool in_use = false;  ///< Someone holds Kafka's lock, so any of this may be out of date.
  bool clean = false;   ///< Kafka has stopped cleanly, and will look at no segment when it starts.
  OffsetCheckpoint recovery_points = {};
  OffsetCheckpoint high_watermarks = {};
  OffsetCheckpoint log_starts = {};

  Offset committed_below(const TopicPartition& id) const;
  Offset log_start(const TopicPartition& id) const;
  /// The log was synced or deleted up to here, so it cannot end earlier.
  Offset stored_below(const TopicPartition& id) const;
};

}  // namespace klog
