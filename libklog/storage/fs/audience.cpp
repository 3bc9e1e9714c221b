#include "libklog/storage/fs/audience.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "libklog/storage/fs/permissions.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

bool is_at_or_below(const Path& path, const Path& directory) {
  return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first == directory.end();
}

}  // namespace

Audience Audience::of_unknown_source(FileSystem& fs, const Path& place) {
  Audience audience;
  audience.is_everybody_ = false;
  if (const auto found = fs.permissions(place); found && found->favour_group())
    audience.group_ = found->group;
  return audience;
}

void Audience::limit_to_readers_of(FileSystem& fs, const Path& source, const Path& place) {
  if (const auto own = fs.permissions(source)) limit_to(*own, R_OK);
  const Path real_place = fs.real_path(place);
  Path step = fs.real_path(source);
  if (const auto info = fs.info(source); !info || info->type != FileType::directory)
    step = step.parent_path();
  for (; step.has_relative_path() && !is_at_or_below(real_place, step); step = step.parent_path()) {
    // A directory that this user cannot even look at counts as closed to all.
    std::optional<Permissions> found = Permissions();
    unless_error(ErrorCode::not_permitted, [&] { found = fs.permissions(step); });
    if (found) limit_to(*found, X_OK);
  }
}

void Audience::limit_to(const Permissions& permissions, mode_t wanted) {
  if (permissions.allow_everybody(wanted)) return;
  const bool keeps_group = permissions.allow_group(wanted) && (is_everybody_ || group_ == permissions.group);
  group_ = keeps_group ? std::optional(permissions.group) : std::nullopt;
  is_everybody_ = false;
}

mode_t Audience::bits_to_withhold(gid_t group) const {
  if (is_everybody_) return 0;
  return group_ == group ? S_IRWXO : S_IRWXG | S_IRWXO;
}

bool Audience::restrict(FileSystem& fs, const Path& path) const {
  const auto found = is_everybody_ ? std::nullopt : fs.permissions(path);
  const mode_t bits = found ? found->mode & bits_to_withhold(found->group) : 0;
  if (bits != 0) fs.withhold(path, bits);
  return bits != 0;
}

void Audience::prepare_directory(FileSystem& fs, const Path& path) const {
  make_directories(fs, path);
  const auto found = is_everybody_ ? std::nullopt : fs.permissions(path);
  if (!found || (found->mode & S_ISVTX) != 0 || !fs.list(path).empty()) return;
  // The caller restricts what it puts there too, so the data is safe without this.
  unless_error(ErrorCode::not_permitted, [&] { restrict(fs, path / "."); });
}

}  // namespace klog
