#pragma once

#include <vector>

#include "libklog/storage/fs/file_system.h"

namespace klog {

/// A file in the directory of the one that a source follows.
struct Sibling {
  enum class Kind {
    live,     ///< app.log
    rotated,  ///< app.log.1, app.log.2.gz, app.log-20260131, app.1.log, app-2026-01-31.log
    other,
  };
  enum class Packing { none, gzip, unreadable };

  Path path;
  Kind kind;
  Packing packing;
  FileInfo info;

  bool is_live() const { return kind == Kind::live; }
  /// As a bookmark holds it.
  FileId id() const { return {.inode = info.id.inode, .born = info.id.born}; }
};

using Siblings = std::vector<Sibling>;

/// Where `path` leads, even if nothing is there at the moment.
Path follow_links(FileSystem& fs, Path path);

/// The rotated files of `live`, oldest first, and then itself if it is there. One that is being compressed
/// counts once.
Siblings list_rotation(FileSystem& fs, const Path& live);
/// The other files in its directory.
Siblings list_others(FileSystem& fs, const Path& live);

/// Whether nothing but the size of the live file differs.
bool is_same_rotation(const Siblings& one, const Siblings& other);

}  // namespace klog
