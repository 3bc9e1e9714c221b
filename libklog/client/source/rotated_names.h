#pragma once

#include <string>
#include <vector>

#include "libklog/storage/fs/file_system.h"

// What the name of a file says about its relation to `live`, the name of the file that a source follows.

namespace klog {

/// What a name's ending says about compression.
enum class Packing { none, readable, unreadable };

Packing packing_of(const Path& name);

/// What the names that one rotator gives have in common: the name without its compression, with '#' for each
/// number or name of a day or month ("##" for a long number or an id), and with '/' for what it keeps of
/// `live`. So for app.log, app.log.1 and app.log.2.gz have the shape "/.#", and app_1.log has "/_#.log". With
/// no `live`, nothing is kept.
std::string shape_of(const Path& name, const Path& live = {});

/// Whether the shape has room for more than one name.
bool is_series(std::string_view shape);
/// Whether names of this shape hold the name of the live file, or its stem.
bool is_named_after_live(std::string_view shape);

/// Whether `name` is all of `live` with a number, a date or a compression after it, which is no name for
/// another program's live log.
bool has_rotation_suffix(const Path& name, const Path& live);

/// Whether `name` begins like `live` but for its numbers, as worker-2.log.1 does beside worker-1.log.
bool is_namesake(const Path& name, const Path& live);

/// Rises from older to newer names of one shape. A lone number after a dot falls, as with logrotate.
std::vector<int64_t> rank_of(const Path& name, const Path& live);

}  // namespace klog
