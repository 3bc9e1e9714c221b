#pragma once

#include <algorithm>
#include <vector>

#include "libklog/storage/fs/file_system.h"

namespace klog {

/// By name. A directory that has gone, or is not there yet, has none.
inline std::vector<DirectoryEntry> sorted_entries(FileSystem& fs, const Path& directory) {
  auto entries = fs.try_list(directory).value_or(std::vector<DirectoryEntry>());
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  return entries;
}

}  // namespace klog
