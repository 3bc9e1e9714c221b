#include "libklog/storage/topic/document.h"

#include "libklog/storage/fs/whole_files.h"

namespace klog {

void store_document(const LogDirectory& directory, std::string_view name, Bytes content) {
  FileSystem& fs = directory.fs();
  const Path path = directory.entry(name);
  const Path temporary = path.native() + ".tmp";
  if (name == file_name::defaults) return static_cast<void>(replace_whole_file(fs, path, content, temporary));

  fs.remove(temporary);
  const auto file = fs.open(temporary, OpenMode::lock);
  using std::filesystem::perms;
  std::error_code has_no_permissions;
  std::filesystem::permissions(temporary, perms::owner_read | perms::owner_write, has_no_permissions);
  file->write(FilePosition(0), content);
  file->sync();
  fs.rename(temporary, path);
  fs.sync_directory(directory.path());
}

}  // namespace klog
