#include "libklog/storage/segment/side_file.h"

#include "libklog/format/file_names.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {

Path copy_aside(FileSystem& fs, File& log, Offset base, FilePosition start, FilePosition end,
                const Path& directory) {
  Path path;
  for (int number = 1; path.empty() || fs.exists(path); ++number) {
    path = directory /
           fmt::format("{}{}.{}.{}", file_name::side_file_prefix, segment_file_name(base, ""), start, number);
  }
  const auto copy = fs.open(path, OpenMode::create);
  try {
    for (FilePosition at = start; at < end; at += mib) {
      copy->write(FilePosition(at - start), read_range(log, at, std::min(end - at, mib)));
    }
    copy->sync();
    fs.sync_directory(directory);
  } catch (const Error&) {
    fs.remove(path);  // Or each attempt on a full disk would leave one more.
    throw;
  }
  return path;
}

}  // namespace klog
