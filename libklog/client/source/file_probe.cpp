#include "libklog/client/source/file_probe.h"

namespace klog {

std::optional<Content> open_content(FileSystem& fs, const SourcePlace& place, const Sibling& file) {
  auto opened = fs.try_open(file.path, OpenMode::read_through_link);
  if (!opened || opened->info().id != file.info.id) return std::nullopt;
  return Content(std::move(opened), place.unpacks || file.packing == Packing::readable);
}

/// An empty file is not opened: logrotate gives a new one its owner only after it has made it.
std::optional<Content> FileProbe::open(const Sibling& file) {
  if (file.info.size == 0 || file.packing == Packing::unreadable) return std::nullopt;
  try {
    auto content = open_content(fs_, place_, file);
    has_moved_ = has_moved_ || !content;
    return content;
  } catch (const Error& error) {
    // Another program's log may well be closed to this user.
    const bool is_own = file.is_live() || file.has_rotation_suffix || file.shape == place_.habits.shape;
    if (is_own || error.code() != ErrorCode::not_permitted) throw;
    return std::nullopt;
  }
}

const FileProbe::Start& FileProbe::start_of(const Sibling& file) {
  const auto [entry, is_new] = starts_.try_emplace(file.path.native());
  Start& start = entry->second;
  if (!is_new) return start;
  auto content = open(file);
  // What is named like an archive and is none, is compressed in some other way or is still being written.
  const bool is_readable = content && (file.packing == Packing::none || content->is_packed());
  if (is_readable) start.head = content->head();
  start.is_unreadable = start.head.empty() && file.info.size > 0 && (!is_readable || content->flaw());
  return start;
}

Fingerprint FileProbe::whole(const Sibling& file) {
  auto content = open(file);
  return content ? content->fingerprint(content->length()) : Fingerprint();
}

Fingerprint FileProbe::beginning(const Sibling& file) {
  auto content = head(file).empty() ? std::nullopt : open(file);
  if (!content) return {};
  return content->fingerprint(content->is_packed() ? FilePosition(std::ssize(head(file)))
                                                   : content->length());
}

bool FileProbe::begins_with(const Sibling& file, const Fingerprint& known) {
  if (known.empty()) return true;
  // The live file may have grown since its head was read.
  auto content = file.is_live() || known.has_head(head(file)) ? open(file) : std::nullopt;
  return content && content->begins_with(known);
}

bool FileProbe::begins_with(const Sibling& file, const Sibling& part) {
  return !head(part).empty() && head(file).starts_with(head(part)) && begins_with(file, whole(part));
}

bool FileProbe::is_rewritten_since(const Sibling& live, const Sibling& copy) {
  const FileTime copied =
      copy.has_coarse_time() ? std::max(copy.info.modified, copy.info.id.born) : copy.info.modified;
  auto content = live.info.modified > copied ? open(live) : std::nullopt;
  if (!content) return false;
  // A write sets the file's time before its size. This call waits for one that is under way.
  content->file().next_data(FilePosition(0));
  return content->length() <= whole(copy).length;
}

}  // namespace klog
