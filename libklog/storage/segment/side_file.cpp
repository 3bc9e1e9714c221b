#include "libklog/storage/segment/side_file.h"

#include "libklog/format/file_names.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

Path copy_range(FileSystem& fs, File& file, FilePosition start, FilePosition end, const Path& directory,
                const std::string& origin) {
  Path path;
  for (int number = 1; path.empty() || fs.exists(path); ++number) {
    path = directory / fmt::format("{}{}.{}", file_name::side_file_prefix, origin, number);
  }
  const auto copy = fs.open(path, OpenMode::create);
  try {
    for (FilePosition at = start; at < end; at += mib) {
      copy->write(FilePosition(at - start), read_range(file, at, std::min(end - at, mib)));
    }
    copy->sync();
    fs.sync_directory(directory);
  } catch (const Error&) {
    fs.remove(path);  // Or each attempt on a full disk would leave one more.
    throw;
  }
  return path;
}

}  // namespace

Path copy_aside(FileSystem& fs, File& log, Offset base, FilePosition start, FilePosition end,
                const Path& directory) {
  return copy_range(fs, log, start, end, directory, segment_file_name(base, fmt::format(".{}", start)));
}

Path copy_aside(FileSystem& fs, File& file, const Path& directory) {
  return copy_range(fs, file, FilePosition(0), FilePosition(file.info().size), directory,
                    file.path().filename());
}

}  // namespace klog
