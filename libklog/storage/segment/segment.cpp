#include "libklog/storage/segment/segment.h"

#include <algorithm>
#include <map>

namespace klog {

Path Segment::file(std::string_view suffix) const {
  std::string name = segment_file_name(base, suffix);
  if (is_swap()) name += suffix::swap;
  return parent_of(log) / name;
}

std::vector<Segment> segments_among(const Path& directory, std::span<const DirectoryEntry> entries) {
  std::map<Offset, const std::string*> logs;
  std::map<Offset, const std::string*> swaps;
  Offset unfinished_from = Offset::max();
  for (const DirectoryEntry& entry : entries) {
    const auto name = parse_segment_file_name(entry.name);
    if (!name || entry.type == FileType::directory) continue;
    if (name->suffix == suffix::log) logs[name->base] = &entry.name;
    if (name->suffix == ".log.swap") swaps[name->base] = &entry.name;
    if (name->suffix.ends_with(suffix::cleaned)) unfinished_from = std::min(unfinished_from, name->base);
  }
  for (const auto& [base, name] : swaps) {
    if (base < unfinished_from) logs[base] = name;
  }
  std::vector<Segment> segments;
  segments.reserve(logs.size());
  for (const auto& [base, name] : logs) segments.emplace_back(base, directory / *name);
  return segments;
}

}  // namespace klog
