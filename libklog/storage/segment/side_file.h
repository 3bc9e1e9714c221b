#pragma once

#include "libklog/storage/fs/file_system.h"

namespace klog {

/// Copies the bytes from `start` to `end` of a segment's `log` into a new side file in `directory`, durably,
/// so that the caller may then cut them out. Returns its path: klog.aside.BASE.POSITION.NUMBER
Path copy_aside(FileSystem& fs, File& log, Offset base, FilePosition start, FilePosition end,
                const Path& directory);

/// The same for all of any other file: klog.aside.NAME.NUMBER
Path copy_aside(FileSystem& fs, File& file, const Path& directory);

/// Durably turns a whole segment's `log` into a side file, by its name alone. It needs no free space.
Path move_aside(FileSystem& fs, const Path& log, Offset base);

}  // namespace klog
