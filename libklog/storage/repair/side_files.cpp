#include "libklog/storage/repair/side_files.h"

#include "libklog/storage/fs/audience.h"
#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/segment/side_file.h"

namespace klog {

template <typename Copy>
void SideFiles::keep(Origin origin, Copy copy) {
  try {
    Audience audience;
    audience.limit_to_readers_of(*fs_, origin.first, directory_);
    audience.prepare_directory(*fs_, directory_);
    const Path side_file = copy();
    audience.restrict(*fs_, side_file);
    copies_[std::move(origin)] = side_file;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::no_space) throw;
    fail(ErrorCode::no_space, "{}; free some space, or name a directory on another disk with --quarantine",
         error.what());
  }
}

void SideFiles::copy(File& log, Offset base, FilePosition start, FilePosition end) {
  if (start < end)
    keep({log.path(), start}, [&] { return copy_aside(*fs_, log, base, start, end, directory_); });
}

void SideFiles::copy(const Path& file) {
  if (const auto original = fs_->try_open(file, OpenMode::read_through_link))
    keep({file, std::nullopt}, [&] { return copy_aside(*fs_, *original, directory_); });
}

bool SideFiles::shares_disk_with(const Path& other) const {
  make_directories(*fs_, directory_);
  const auto own = fs_->info(directory_);
  const auto others = fs_->info(other);
  return !own || !others || own->id.device == others->id.device;
}

void SideFiles::settle(Finding& finding) const {
  finding.repaired = true;
  const auto copy = copies_.find({finding.file, finding.bytes > 0 ? finding.position : std::nullopt});
  if (copy != copies_.end()) finding.side_file = copy->second;
}

}  // namespace klog
