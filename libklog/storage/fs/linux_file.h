#pragma once

#include <memory>
#include <optional>

#include "libklog/base/descriptor.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

/// Refuses anything but a regular file.
std::unique_ptr<File> make_linux_file(Descriptor descriptor, const Path& path);

/// For a file of the real file system.
int descriptor_of(File& file);

/// Of `name` in the open `directory`, or with an empty name of that descriptor itself. Errors name `path`.
std::optional<FileInfo> linux_file_info(int directory, const char* name, const Path& path);

}  // namespace klog
