#pragma once

#include <vector>

#include "libklog/client/source/checkpoint.h"
#include "libklog/client/source/rotated_names.h"

namespace klog {

/// Where a source's files are looked for, and how they are read.
struct SourcePlace {
  Path file;  ///< As the user has named it.
  Path live;  ///< Where `file` leads.
  RotationHabits habits = {};
  bool unpacks = true;  ///< Whether a file is decompressed although its name does not say so.

  bool is_link() const { return file != live; }
  /// How RotationHabits::directories spells the directory of `path`.
  std::string spell_directory_of(const Path& path) const;
};

/// A file in the directory of the one that a source follows, or in one that its link has led to before.
struct Sibling {
  enum class Kind {
    live,     ///< app.log
    related,  ///< By its name it may be a rotated file: app.log.2.gz, app_1.log, but also app-worker-3.log.
    other,
  };

  Path path;
  Kind kind;
  Packing packing;
  FileInfo info;
  std::string shape = {};
  bool has_rotation_suffix = false;
  bool is_ignored = false;  ///< It is never read, so its growth is no news.

  bool is_live() const { return kind == Kind::live; }
  /// As a bookmark holds it.
  FileId id() const { return {.inode = info.id.inode, .born = info.id.born}; }

  /// Some compressors keep only the whole seconds of a file's time.
  bool has_coarse_time() const {
    return info.modified == std::chrono::floor<std::chrono::seconds>(info.modified);
  }
  /// Whether it was surely last written before `time`.
  bool is_older_than(FileTime time) const;
  /// Whether it may have been given the time of a file that was last written at `time`.
  bool has_time(FileTime time) const { return !is_older_than(time) && info.modified <= time; }
  /// Whether it is known to have been made before `time`. Not all file systems say when a file was made.
  bool existed_at(FileTime time) const { return info.id.born != FileTime() && info.id.born < time; }
};

using Siblings = std::vector<Sibling>;

/// Where `path` leads, even if nothing is there at the moment.
Path follow_links(FileSystem& fs, Path path);

/// The related files, oldest first, and then the live one if it is there. One that is being compressed counts
/// once.
Siblings list_rotation(FileSystem& fs, const SourcePlace& place);
/// The other files in the live one's directory, and all in the directories that the link has left.
Siblings list_others(FileSystem& fs, const SourcePlace& place);
/// The files in the directories beside the live file's that are named like it but for their numbers.
Siblings list_cousins(FileSystem& fs, const SourcePlace& place);

/// Oldest first, and the live one last.
void sort_by_age(Siblings& siblings, const SourcePlace& place);

/// Whether nothing differs but the sizes of the live file and of those that were ignored `before`.
bool is_same_rotation(const Siblings& before, const Siblings& now);

}  // namespace klog
