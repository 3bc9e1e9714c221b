#pragma once

#include <memory>
#include <optional>

#include "libklog/client/source/generation_reader.h"
#include "libklog/client/source/siblings.h"

namespace klog {

/// What was written under a source's file name between two rotations, or a file that is remembered so that it
/// is not taken for that.
struct Generation {
  Bookmark bookmark;
  std::optional<Sibling> file = {};  ///< Where it is now.
  /// It may outlive the file's name, and so read what was written after the file was compressed or removed.
  std::shared_ptr<GenerationReader> reader = {};

  /// Notes that it is now in `place`.
  void move_to(const Sibling& place);
};

}  // namespace klog
