#include "libklog/storage/segment/segment_removal.h"

#include <algorithm>
#include <array>

#include "libklog/storage/segment/manifest.h"

namespace klog {
namespace {

constexpr std::array companions{suffix::offset_index, suffix::time_index, suffix::transaction_index,
                                suffix::producer_snapshot};

}  // namespace

void remove_segment(FileSystem& fs, const Segment& segment) {
  const Path directory = parent_of(segment.log);
  // A swap hides the segment of the same base that it was to replace, which must not come back.
  if (segment.is_swap()) remove_segment(fs, Segment(directory, segment.base));
  {
    ManifestEditor manifest(fs, directory);  // Held until the log is gone, so that nobody enters it again.
    manifest.strike({segment.base, segment.base + 1});
    // The log goes first: left without its transaction index, it would show aborted records to Kafka.
    fs.remove(segment.log);
  }
  fs.sync_directory(directory);
  for (const std::string_view companion : companions) fs.remove(segment.file(companion));
}

std::vector<Path> find_orphans(FileSystem& fs, const Path& directory) {
  const auto entries = fs.try_list(directory).value_or(std::vector<DirectoryEntry>());
  const std::vector<Segment> segments = segments_among(directory, entries);
  std::vector<Path> orphans;
  for (const DirectoryEntry& entry : entries) {
    const auto name = parse_segment_file_name(entry.name);
    // From the last segment on, a snapshot needs no segment of its own, and a writer may be rolling.
    if (!name || entry.type != FileType::file || segments.empty() || name->base >= segments.back().base)
      continue;
    // Kafka also takes a snapshot when it stops, in the middle of a segment.
    if (name->suffix == suffix::producer_snapshot && name->base >= segments.front().base) continue;
    const auto is_companion = [&](std::string_view companion) {
      return name->suffix == companion || name->suffix == fmt::format("{}{}", companion, suffix::swap);
    };
    if (!std::ranges::binary_search(segments, name->base, {}, &Segment::base) &&
        std::ranges::any_of(companions, is_companion))
      orphans.push_back(directory / entry.name);
  }
  return orphans;
}

void remove_orphans(FileSystem& fs, const Path& directory) {
  for (const Path& orphan : find_orphans(fs, directory)) fs.remove(orphan);
}

}  // namespace klog
