#pragma once

#include <string>
#include <vector>

#include "libklog/storage/fs/audience.h"

namespace klog {

/// Who may read all of `files`, and so may read a topic in `log_directory` that is made of them. Pipes
/// and devices limit nobody.
Audience audience_of_input(FileSystem& fs, const std::vector<std::string>& files, const Path& log_directory);

}  // namespace klog
