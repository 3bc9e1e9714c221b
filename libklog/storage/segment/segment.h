#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "libklog/format/file_names.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

/// Names the files of one segment.
struct Segment {
  Segment(const Path& directory, Offset base_offset)
      : base(base_offset), log(directory / segment_file_name(base, suffix::log)) {}
  Segment(Offset base_offset, Path log_file) : base(base_offset), log(std::move(log_file)) {}

  Offset base;
  Path log;

  /// The file beside the log that has this suffix: `file(suffix::time_index)`.
  Path file(std::string_view suffix) const;

  /// Kafka had finished compacting into it, and stopped before it gave it its final name.
  bool is_swap() const { return log.native().ends_with(suffix::swap); }
};

/// The segments that a broker would find among the `entries` of `directory` after its own recovery, by rising
/// base offset. A .swap may overlap the segments after it.
std::vector<Segment> segments_among(const Path& directory, std::span<const DirectoryEntry> entries);

}  // namespace klog
