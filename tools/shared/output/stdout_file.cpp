#include "tools/shared/output/stdout_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "libklog/base/descriptor.h"
#include "libklog/base/error.h"

namespace klog {
namespace {

std::pair<int64_t, int64_t> size_and_position_of_stdout() {
  struct stat status{};
  ::fstat(STDOUT_FILENO, &status);
  return {status.st_size, ::lseek(STDOUT_FILENO, 0, SEEK_CUR)};
}

/// EINVAL means that the file system has nothing to sync, as in /proc.
void check_sync_of_stdout(int result) {
  if (result != 0 && errno != EINVAL) fail_system(errno, "sync", "standard output");
}

/// The shell may just have created the file, whose name is durable only once its directory is synced.
void sync_name_of_stdout() {
  std::error_code unknown;
  const std::filesystem::path path = std::filesystem::read_symlink("/proc/self/fd/1", unknown);
  // A directory that this user may not read cannot be synced.
  const Descriptor directory(::open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory) check_sync_of_stdout(::fsync(directory.get()));
}

}  // namespace

StdoutFile::StdoutFile() : synced_size_and_position_(size_and_position_of_stdout()) {
  struct stat status{};
  is_file_ = ::fstat(STDOUT_FILENO, &status) == 0 && (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode));
}

void StdoutFile::sync() {
  if (!is_file_) return;
  const auto now = size_and_position_of_stdout();
  if (now == synced_size_and_position_) return;
  check_sync_of_stdout(::fdatasync(STDOUT_FILENO));
  if (!std::exchange(has_synced_name_, true)) sync_name_of_stdout();
  synced_size_and_position_ = now;
}

}  // namespace klog
