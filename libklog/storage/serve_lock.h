#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "libklog/storage/write_claim.h"

namespace klog {

/// Holds klog.serve.lock, which makes its process the one server of a log directory. Any thread may call it.
class ServeLock {
 public:
  /// If another server or Kafka has the directory, that is an ErrorCode::busy.
  ServeLock(FileSystem& fs, Path log_directory);

  /// Takes the locks again if the path leads to another directory than before. It throws as the constructor
  /// does.
  void follow_directory();

 private:
  void take(const FileId& directory_id);

  FileSystem& fs_;
  Path directory_;
  std::mutex mutex_;
  FileId directory_id_;
  std::optional<WriteClaim> claim_;
  std::unique_ptr<File> file_;
};

/// Whether a server holds the directory's ServeLock.
bool is_being_served(FileSystem& fs, const Path& log_directory);

}  // namespace klog
