#pragma once

#include <memory>
#include <optional>
#include <string>

#include "libklog/storage/fs/file_lock.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// Who owns a transactional id on a path. Each id has a small file, whose lock its owner holds while a
/// transaction is open. The file is never synced, since a power cut ends all owners too.
class IdFence {
 public:
  struct Holder {
    uint64_t owner = 0;        ///< The random number that the owner has drawn.
    int64_t producer_id = -1;  ///< Of the transaction that is open under the id.
  };

  /// Creates the directory for these files if it is missing, and returns its path.
  static Path prepare_directory(const LogDirectory& directory, const Notify& notify);

  /// Removes the files of the ids that nobody has used for a week. An owner that has been idle for so long is
  /// fenced, as in Kafka. The caller has finished the transactions of dead writers.
  static void remove_expired(FileSystem& fs, const Path& fences);

  /// Opens the id's file in that directory, and waits for its lock until `interrupt` becomes readable.
  IdFence(FileSystem& fs, const Path& fences, std::string_view id, int interrupt, const Notify& notify);
  IdFence(const IdFence&) = delete;
  IdFence& operator=(const IdFence&) = delete;

  /// Returns the defaults for an id that is new.
  Holder read();
  void write(const Holder& holder);

 private:
  std::unique_ptr<File> file_;
  std::optional<FileLock> lock_;
};

}  // namespace klog
