#include "libklog/storage/serve_lock.h"

#include "libklog/format/file_names.h"

namespace klog {

ServeLock::ServeLock(FileSystem& fs, Path log_directory) : fs_(fs), directory_(std::move(log_directory)) {
  take(fs_.info(directory_).value_or(FileInfo()).id);
}

void ServeLock::follow_directory() {
  const std::lock_guard guard(mutex_);
  if (const auto found = fs_.info(directory_); found && found->id != directory_id_) take(found->id);
}

void ServeLock::take(const FileId& directory_id) {
  claim_ = WriteClaim(fs_, directory_);
  auto file = fs_.open(directory_ / file_name::serve_lock, OpenMode::lock);
  // The old file is still the right one if the new directory was made of links to the old one's files.
  if (!file_ || file_->info().id != file->info().id) {
    if (!file->try_lock(0, LockMode::exclusive)) {
      fail(ErrorCode::busy, "{} is being served already, by process {}", directory_,
           file->lock_holder(0).value_or(0));
    }
    file_ = std::move(file);
  }
  directory_id_ = directory_id;
}

bool is_being_served(FileSystem& fs, const Path& log_directory) {
  const auto file = fs.try_open(log_directory / file_name::serve_lock, OpenMode::read);
  return file && file->lock_holder(0);
}

}  // namespace klog
