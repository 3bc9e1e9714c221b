#pragma once

#include <memory>

#include "libklog/group/offset_store.h"
#include "libklog/group/roster.h"

namespace klog {

/// Holds the lock of the group that `store` writes for, as long as it lives.
class GroupLock {
 public:
  /// For a local member. Waits while someone holds it exclusively.
  static GroupLock shared(const OffsetStore& store, const Notify& notify);
  /// For a coordinator, a reset or a deletion. While the group has members, it is an ErrorCode::busy.
  static GroupLock exclusive(const OffsetStore& store);

  const GroupFiles& files() const { return files_; }
  File& file() const { return *file_; }

 private:
  explicit GroupLock(const OffsetStore& store);

  GroupFiles files_;
  std::unique_ptr<File> file_;
  std::optional<FileLock> lock_;
};

}  // namespace klog
