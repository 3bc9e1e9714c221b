#include "libklog/client/source/siblings.h"

#include <algorithm>
#include <map>
#include <set>

#include "libklog/storage/fs/sorted_entries.h"

namespace klog {
namespace {

using Kind = Sibling::Kind;

bool is_related(const Sibling& file, const SourcePlace& place) {
  if (file.has_rotation_suffix || file.shape == place.habits.shape) return true;
  return is_series(file.shape) && (is_named_after_live(file.shape) ||
                                   (place.is_link() && file.shape == shape_of(place.live.filename())));
}

/// Only the live file's own directory has related files.
Siblings list_kind(FileSystem& fs, const SourcePlace& place, const Path& directory, Kind kind) {
  const Path live_name = place.live.filename();
  const bool is_home = directory == place.live.parent_path();
  std::set<std::string> names;
  for (DirectoryEntry& entry : sorted_entries(fs, directory.empty() ? "." : directory)) {
    if (entry.type == FileType::file && !(is_home && entry.name == live_name))
      names.insert(std::move(entry.name));
  }
  Siblings siblings;
  for (const Path name : names) {
    Sibling file{directory / name,          kind,
                 packing_of(name),          {},
                 shape_of(name, live_name), has_rotation_suffix(name, live_name)};
    if (file.packing != Packing::none && names.contains(name.stem())) continue;
    if ((is_home && is_related(file, place)) != (kind == Kind::related)) continue;
    const auto info = fs.info(file.path);
    if (!info) continue;
    file.info = *info;
    siblings.push_back(std::move(file));
  }
  return siblings;
}

}  // namespace

std::string SourcePlace::spell_directory_of(const Path& path) const {
  const Path directory = parent_of(path).lexically_normal();
  return directory.is_absolute() ? directory
                                 : directory.lexically_relative(parent_of(file).lexically_normal());
}

bool Sibling::is_older_than(FileTime time) const {
  return info.modified <
         (has_coarse_time() ? FileTime(std::chrono::floor<std::chrono::seconds>(time)) : time);
}

Path follow_links(FileSystem& fs, Path path) {
  constexpr int max_links = 40;  // As in Linux, which reports a loop at the next use of the path.
  for (int links = 0; links < max_links; ++links) {
    const auto target = fs.link_target(path);
    if (!target) break;
    path = path.parent_path() / *target;
  }
  return path;
}

Siblings list_rotation(FileSystem& fs, const SourcePlace& place) {
  Siblings siblings = list_kind(fs, place, place.live.parent_path(), Kind::related);
  sort_by_age(siblings, place);
  const auto info = fs.info(place.live);
  if (!info) return siblings;
  if (info->type != FileType::file)
    fail(ErrorCode::io, "cannot ship {}: it is not a regular file", place.live);
  std::erase_if(siblings, [&](const Sibling& sibling) { return sibling.info.id == info->id; });
  siblings.push_back({place.live, Kind::live, Packing::none, *info});
  return siblings;
}

Siblings list_others(FileSystem& fs, const SourcePlace& place) {
  Siblings others = list_kind(fs, place, place.live.parent_path(), Kind::other);
  for (const std::string& directory : place.habits.directories) {
    if (directory == place.spell_directory_of(place.live)) continue;
    std::ranges::move(list_kind(fs, place, place.file.parent_path() / directory, Kind::other),
                      std::back_inserter(others));
  }
  // The link itself is among them, and so is any other name of the live file.
  if (const auto live = fs.info(place.live))
    std::erase_if(others, [&](const Sibling& other) { return other.info.id == live->id; });
  return others;
}

Siblings list_cousins(FileSystem& fs, const SourcePlace& place) {
  const Path home = place.live.parent_path();
  Siblings cousins;
  if (!is_series(shape_of(home.filename()))) return cousins;
  for (const auto& [name, type] : sorted_entries(fs, parent_of(home))) {
    if (type != FileType::directory || name == home.filename() || shape_of(name) != shape_of(home.filename()))
      continue;
    std::ranges::move(list_kind(fs, place, home.parent_path() / name, Kind::other),
                      std::back_inserter(cousins));
  }
  return cousins;
}

/// File times are coarse, so the names decide a tie.
void sort_by_age(Siblings& siblings, const SourcePlace& place) {
  std::multimap<std::tuple<bool, FileTime, std::vector<int64_t>>, Sibling> sorted;
  for (Sibling& file : std::exchange(siblings, {})) {
    auto age =
        std::tuple(file.is_live(), file.info.modified, rank_of(file.path.filename(), place.live.filename()));
    sorted.emplace(std::move(age), std::move(file));
  }
  for (auto& [age, file] : sorted) siblings.push_back(std::move(file));
}

/// A file that is written to changes its place in the order, so they are matched by name.
bool is_same_rotation(const Siblings& before, const Siblings& now) {
  std::map<std::string_view, const FileInfo*> by_name;
  for (const Sibling& file : now) by_name[file.path.native()] = &file.info;
  return before.size() == now.size() && std::ranges::all_of(before, [&](const Sibling& file) {
           const FileInfo* info = by_name[file.path.native()];
           return info != nullptr && info->id == file.info.id &&
                  (file.is_live() || file.is_ignored || info->size == file.info.size);
         });
}

}  // namespace klog
