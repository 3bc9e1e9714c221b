#include "libklog/client/source/succession.h"

#include <algorithm>

namespace klog {

Succession::Verdict Succession::judge(const Sibling& file, bool is_repetition) const {
  // A file that was there while the last generation was live is none of its successors.
  const bool was_there = file.existed_at(std::max(last.seen, last.id.born));
  if (!has_rotators_name(file)) {
    const bool is_suspect = is_in_time(file) && !is_repetition && !was_there && !is_neighbours_name(file);
    return is_suspect ? Verdict::odd_name : Verdict::leave;
  }
  if (!is_in_time(file)) {
    const bool is_old = file.info.id.born == FileTime() && file.is_older_than(last.modified);
    return is_repetition || was_there || is_old ? Verdict::leave : Verdict::odd_time;
  }
  if (is_repetition && rotated && !is_next_by_name(file))
    return file.is_older_than(rotated->info.modified) ? Verdict::leave : Verdict::repeated;
  return was_there && !file.has_rotation_suffix ? Verdict::odd_time : Verdict::take;
}

bool Succession::has_rotators_name(const Sibling& file) const {
  return shapes.empty() ? file.has_rotation_suffix : std::ranges::count(shapes, file.shape) > 0;
}

/// A writer that is slow to notice a rotation moves a rotated file's time on, so its time of birth counts
/// too.
bool Succession::is_in_time(const Sibling& file) const {
  if (!is_too_old(file) && !is_too_new(file)) return true;
  const FileTime born = file.info.id.born;
  return file.has_rotation_suffix && live && is_next_by_name(file) && born != FileTime() &&
         born >= last.seen && born <= live->info.id.born && born <= file.info.modified &&
         file.info.modified <= now;
}

/// Not every compressor keeps a file's time, so that of an archive may be later than its last line.
bool Succession::is_too_old(const Sibling& file) const {
  // A file of which nothing was taken may have been copied and truncated before it was renamed.
  if (!rotated || last.taken.empty()) return file.is_older_than(last.modified);
  return file.is_older_than(rotated->packing == Packing::none
                                ? rotated->info.modified
                                : std::min(rotated->info.modified, last.modified));
}

/// The live file's time is no bound for what cannot be a live log itself, unless the writer has moved on.
bool Succession::is_too_new(const Sibling& file) const {
  if (live && file.info.modified <= live->info.modified) return false;
  const bool is_unbounded =
      !live || file.packing != Packing::none || (file.has_rotation_suffix && live->info.size == 0);
  return !is_unbounded || file.info.modified > now;
}

bool Succession::is_next_by_name(const Sibling& file) const {
  return rotated && file.shape == rotated->shape &&
         rank_of(file.path.filename(), live_name) > rank_of(rotated->path.filename(), live_name);
}

/// A neighbour's name has a word of its own, or goes on from that of a neighbour that has been seen.
bool Succession::is_neighbours_name(const Sibling& file) const {
  if (shapes.empty() || file.has_rotation_suffix) return false;
  std::string added = file.shape;
  const std::string ending = live_name.extension();
  if (const size_t at = added.rfind(ending); at != std::string::npos) added.erase(at, ending.size());
  return added.find_first_not_of("/#.-_:T") != std::string::npos ||
         std::ranges::any_of(neighbours_shapes,
                             [&](const std::string& shape) { return file.shape.starts_with(shape); });
}

}  // namespace klog
