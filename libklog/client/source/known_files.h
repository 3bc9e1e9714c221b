#pragma once

#include <vector>

#include "libklog/client/source/file_probe.h"
#include "libklog/client/source/generation.h"

namespace klog {

/// The files that no known generation has claimed.
struct UnclaimedFiles {
  Siblings related;  ///< As list_rotation() orders them, with the live one.
  Siblings others;   ///< Listed only if a generation was not among the related ones.
};

/// Gives each of `generations` the file that holds it now, if there is one. `rotation` is from
/// list_rotation().
///
/// That is the file that has its inode and still begins with the bytes that were taken from it, under any
/// name. Failing that, it is a copy that begins with them, compressed or not. Since two logs may begin alike,
/// a copy must also be one that rotation, or a move of the whole directory, can have made.
UnclaimedFiles find_known_files(FileSystem& fs, const SourcePlace& place, FileProbe& probe,
                                const Siblings& rotation, std::vector<Generation>& generations);

}  // namespace klog
