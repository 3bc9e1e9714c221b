#include "libklog/group/group_lock.h"

#include "libklog/base/escape.h"

namespace klog {

GroupLock::GroupLock(const OffsetStore& store) : files_(store.home(), store.group()) {
  FileSystem& fs = store.directory().fs();
  for (const Path& directory : {parent_of(files_.directory), files_.directory}) {
    if (!fs.exists(directory)) fs.make_directory(directory, /*inherit=*/true);
  }
  file_ = fs.open(files_.lock, OpenMode::lock);
}

GroupLock GroupLock::shared(const OffsetStore& store, const Notify& notify) {
  GroupLock lock(store);
  lock.lock_.emplace(*lock.file_, group_slot::group, LockMode::shared, notify);
  return lock;
}

GroupLock GroupLock::exclusive(const OffsetStore& store) {
  GroupLock lock(store);
  while (!lock.file_->try_lock(group_slot::group, LockMode::exclusive)) {
    if (const auto holder = lock.file_->lock_holder(group_slot::group)) {
      fail(ErrorCode::busy, "the group {} is in use by process {}; stop its members first",
           quote(store.group()), *holder);
    }
  }
  return lock;
}

}  // namespace klog
