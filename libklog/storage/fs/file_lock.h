#pragma once

#include <optional>
#include <thread>
#include <utility>

#include "libklog/storage/fs/file_system.h"

namespace klog {

/// Holds one lock of a file, which must outlive it.
class FileLock {
 public:
  /// Waits for the lock. If that takes seconds, `notify` hears who holds it, from another thread.
  FileLock(File& file, LockSlot slot, LockMode mode, const Notify& notify);

  /// Nothing if someone else holds it.
  static std::optional<FileLock> try_take(File& file, LockSlot slot, LockMode mode);

  FileLock(FileLock&& other) noexcept
      : file_(std::exchange(other.file_, nullptr)),
        slot_(other.slot_),
        reminder_(std::move(other.reminder_)) {}
  FileLock& operator=(FileLock&&) = delete;
  ~FileLock() {
    if (file_ != nullptr) file_->unlock(slot_);
  }

 private:
  FileLock(File& file, LockSlot slot) : file_(&file), slot_(slot) {}

  File* file_;
  LockSlot slot_;
  std::jthread reminder_;  ///< Joined only after the unlock, so that no other writer waits for it.
};

}  // namespace klog
