#include "tools/append/input_audience.h"

#include <unistd.h>

#include "libklog/storage/fs/permissions.h"

namespace klog {

Audience audience_of_input(FileSystem& fs, const std::vector<std::string>& files, const Path& log_directory) {
  Audience audience;
  for (const std::string& file : files) {
    if (file == "-") continue;
    std::optional<FileInfo> info;
    succeeds([&] { info = fs.info(file); });  // Whoever opens the file tells what is wrong with it.
    if (!info) {
      audience.limit_to(Permissions(), R_OK);  // A file that is yet to come may turn out to be private.
    } else if (info->type == FileType::file) {
      audience.limit_to_readers_of(fs, file, log_directory);
    }
  }
  return audience;
}

}  // namespace klog
