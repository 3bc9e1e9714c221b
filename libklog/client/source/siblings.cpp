#include "libklog/client/source/siblings.h"

#include <algorithm>
#include <array>
#include <set>

#include "libklog/base/text.h"

namespace klog {
namespace {

using Kind = Sibling::Kind;
using Packing = Sibling::Packing;

constexpr std::array<std::string_view, 7> unreadable_endings{".xz",  ".zst", ".bz2", ".lz4",
                                                             ".lzo", ".zip", ".Z"};

Packing packing_of(const Path& name) {
  const std::string ending = name.extension();
  if (ending == ".gz") return Packing::gzip;
  return std::ranges::count(unreadable_endings, ending) > 0 ? Packing::unreadable : Packing::none;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// ".1", "-20260131" or ".2026-01-31T12".
bool is_tag(std::string_view text) {
  return text.size() >= 2 && !is_digit(text[0]) && is_digit(text[1]) &&
         text.find_first_not_of("0123456789.-_:T") == std::string_view::npos;
}

bool is_dated(std::string_view tag) {
  constexpr int digits_of_a_month = 6;
  return std::ranges::count_if(tag, is_digit) >= digits_of_a_month;
}

/// What rotation has added to the name `live` to give `name`; nothing if it is another file's.
std::optional<std::string> tag_in(const Path& name, const Path& live) {
  const Path unpacked = packing_of(name) == Packing::none ? name : name.stem();
  std::string_view tag = unpacked.native();
  if (take_prefix(tag, live.native())) {
    return tag.empty() || is_tag(tag) ? std::optional<std::string>(tag) : std::nullopt;
  }
  const std::string ending = live.extension();
  if (!take_prefix(tag, live.stem().native()) || !tag.ends_with(ending)) return std::nullopt;
  tag.remove_suffix(ending.size());
  // worker-2.log is more likely another worker's file than an old worker.log.
  return is_tag(tag) && (tag[0] == '.' || is_dated(tag)) ? std::optional<std::string>(tag) : std::nullopt;
}

Siblings list_kind(FileSystem& fs, const Path& live, Kind kind) {
  const Path live_name = live.filename();
  std::set<Path> names;
  for (const DirectoryEntry& entry : fs.try_list(parent_of(live)).value_or(std::vector<DirectoryEntry>())) {
    if (entry.type == FileType::file && entry.name != live_name &&
        tag_in(entry.name, live_name).has_value() == (kind == Kind::rotated)) {
      names.insert(entry.name);
    }
  }
  Siblings siblings;
  for (const Path& name : names) {
    const Packing packing = packing_of(name);
    if (packing != Packing::none && names.contains(name.stem())) continue;
    const Path path = live.parent_path() / name;
    if (const auto info = fs.info(path)) siblings.push_back({path, kind, packing, *info});
  }
  return siblings;
}

/// File times are coarse, so the names decide a tie: dates rise, and numbers fall.
bool is_older(const Sibling& one, const Sibling& other, const Path& live) {
  const auto age = [&](const Sibling& sibling) {
    const std::string tag = tag_in(sibling.path.filename(), live.filename()).value();
    const auto number = tag.empty() || is_dated(tag) ? std::nullopt : parse_integer<int>(tag.substr(1));
    return std::tuple(sibling.info.modified, -number.value_or(0), tag);
  };
  return age(one) < age(other);
}

}  // namespace

Path follow_links(FileSystem& fs, Path path) {
  constexpr int max_links = 40;  // As in Linux, which reports a loop at the next use of the path.
  for (int links = 0; links < max_links; ++links) {
    const auto target = fs.link_target(path);
    if (!target) break;
    path = path.parent_path() / *target;
  }
  return path;
}

Siblings list_rotation(FileSystem& fs, const Path& live) {
  Siblings siblings = list_kind(fs, live, Kind::rotated);
  std::ranges::sort(siblings,
                    [&](const Sibling& one, const Sibling& other) { return is_older(one, other, live); });
  const auto info = fs.info(live);
  if (!info) return siblings;
  if (info->type != FileType::file) fail(ErrorCode::io, "cannot ship {}: it is not a regular file", live);
  std::erase_if(siblings, [&](const Sibling& sibling) { return sibling.info.id == info->id; });
  siblings.push_back({live, Kind::live, Packing::none, *info});
  return siblings;
}

Siblings list_others(FileSystem& fs, const Path& live) { return list_kind(fs, live, Kind::other); }

bool is_same_rotation(const Siblings& one, const Siblings& other) {
  return std::ranges::equal(one, other, [](const Sibling& before, const Sibling& now) {
    return before.path == now.path && before.info.id == now.info.id &&
           (before.is_live() || before.info.size == now.info.size);
  });
}

}  // namespace klog
