#pragma once

#include <memory>

#include "libklog/storage/fs/file_system.h"

namespace klog {

/// The right to change a log directory. While any copy of it lives, Kafka cannot start there; while Kafka
/// runs there, making one is an ErrorCode::busy.
class WriteClaim {
 public:
  WriteClaim(FileSystem& fs, const Path& log_directory);

 private:
  std::shared_ptr<File> kafka_lock_;
};

}  // namespace klog
