#pragma once

#include "libklog/storage/fs/file_system.h"
#include "libklog/storage/fs/permissions.h"

// FileSystem's calls about permissions, for the machine's own.

namespace klog {

std::optional<Permissions> linux_permissions(const Path& path);
void linux_withhold(const Path& path, mode_t bits);

}  // namespace klog
