#include "libklog/storage/fs/file_system.h"

#include <cerrno>

#include "libklog/storage/fs/permissions.h"

namespace klog {

std::unique_ptr<File> FileSystem::open(const Path& path, OpenMode mode) {
  auto file = try_open(path, mode);
  if (!file) fail_system(ENOENT, "open", path);
  return file;
}

std::vector<DirectoryEntry> FileSystem::list(const Path& directory) {
  auto entries = try_list(directory);
  if (!entries) fail_system(ENOENT, "list", directory);
  return std::move(*entries);
}

std::optional<Permissions> FileSystem::permissions(const Path& /*path*/) { return std::nullopt; }

Path parent_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

}  // namespace klog
