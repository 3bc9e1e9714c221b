#pragma once

#include <memory>

#include "libklog/storage/fs/file_system.h"

namespace klog {

/// The right to change a log directory. While any copy of it lives, Kafka cannot start there; while Kafka
/// runs there, making one is an ErrorCode::busy.
class WriteClaim {
 public:
  WriteClaim(FileSystem& fs, const Path& log_directory);
  /// Creates the directory if it is missing.
  static WriteClaim creating(FileSystem& fs, const Path& log_directory);

 private:
  std::shared_ptr<File> kafka_lock_;
};

/// Whether the directory is a broker's, and its lock is held. It needs no permission to write.
bool is_kafka_running(FileSystem& fs, const Path& log_directory);

}  // namespace klog
