#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "libklog/format/local_producer.h"
#include "libklog/storage/fs/file_lock.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// The file klog.transactions, through which anybody can tell a live transaction on a path from a dead one.
///
/// It has a mark for each slot that may have an unfinished transaction, and the slot's writer holds a shared
/// lock on it. Readers may open this file, so it keeps nobody out: klog.transactions.lock does that.
class WriterSlots {
 public:
  /// Returns nothing if no writer on a path has ever begun a transaction here.
  static std::optional<WriterSlots> open_to_read(const LogDirectory& directory);
  /// Creates the file if it is missing. Closing it wakes those who watch its holders.
  static WriterSlots open_to_write(const LogDirectory& directory);

  /// Lists the slots that are marked as in use.
  std::vector<WriterSlot> in_use();
  /// The process id of another writer that holds the slot, if one does.
  std::optional<int> live_writer(WriterSlot slot) { return file_->lock_holder(slot); }

  /// Shows everybody that the caller is alive, and durably marks the slot. The lock must not outlive this
  /// object. The caller owns the slot, and has finished its last writer's transaction.
  FileLock occupy(WriterSlot slot);
  /// Removes the mark. If a power cut brings it back, that only costs somebody a look.
  void vacate(WriterSlot slot);

  /// Whether readers who open the file by its name still find this one, and so see its locks.
  bool is_in_place();

 private:
  WriterSlots(FileSystem& fs, std::unique_ptr<File> file) : fs_(&fs), file_(std::move(file)) {}

  std::string read();

  FileSystem* fs_;
  std::unique_ptr<File> file_;
};

}  // namespace klog
