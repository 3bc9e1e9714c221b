#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "libklog/client/source/generation_reader.h"
#include "libklog/client/source/siblings.h"

namespace klog {

/// What was written under a source's file name between two rotations.
struct Generation {
  Bookmark bookmark;
  std::optional<Sibling> file = {};  ///< Where it is now.
  /// It may outlive the file's name, and so read what was written after the file was compressed or removed.
  std::shared_ptr<GenerationReader> reader = {};
};

struct Survey {
  Siblings rotation;                    ///< As list_rotation() gave it.
  std::vector<Generation> generations;  ///< Oldest first, so the live one is the last.
  std::vector<std::string> warnings = {};
};

/// Finds out where the known generations of the file `live` are now, and which are new.
///
/// A generation is the file that has its inode and still begins with the bytes that were taken from it.
/// Failing that, it is a copy that begins with them, compressed or not. Any other rotated file is a new
/// generation, unless this `is_first_look`. So names and times decide only the order, never what is stored.
///
/// Nothing if a rotation went on meanwhile: try again.
std::optional<Survey> survey(FileSystem& fs, const Path& live, std::vector<Generation> known,
                             bool is_first_look);

/// Nothing if it has been renamed or removed since it was listed.
std::optional<Content> open_content(FileSystem& fs, const Sibling& file);

}  // namespace klog
