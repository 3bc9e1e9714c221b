#pragma once

#include <string>
#include <vector>

#include "libklog/base/types.h"

// The values that klog-mirror keeps in __klog_positions. For decode(), other bytes are an ErrorCode::damaged,
// and a newer version is an ErrorCode::unsupported.

namespace klog {

/// Copied records whose offsets follow each other both at the source and at the destination.
struct MirrorRun {
  Offset source = {};
  Offset destination = {};
  int64_t count = 0;

  bool operator==(const MirrorRun&) const = default;
};

/// Runs that have been moved out of a MirrorPosition. A committed page never changes.
struct MirrorPage {
  std::vector<MirrorRun> runs = {};  ///< At least one, rising on both sides.

  static MirrorPage decode(Bytes value);
  std::string encode() const;
};

/// How far one partition has been mirrored, and where its records have gone.
struct MirrorPosition {
  std::string destination_id = {};  ///< The position is void for a later topic of the destination's name.
  std::string owner = {};           ///< Random text that stands for the process that wrote the position.
  Offset next = {};                 ///< The source's next offset to read.
  Offset skipped_below = {};        ///< --since has left out records below this offset of the source.

  // The source's last batch that was read, by which a source with another history is recognized.
  Offset last_batch{-1};
  uint32_t last_batch_crc = 0;

  Offset destination_start = {};  ///< The destination's end when the mirror began.
  Offset destination_end = {};    ///< The offset after the last copied record, or else destination_start.

  // The pages from first_page up to next_page hold the runs before `runs`. The last run is never in a page.
  int64_t first_page = 0;
  int64_t next_page = 0;
  std::vector<MirrorRun> runs = {};

  static MirrorPosition decode(Bytes value);
  std::string encode() const;
  bool operator==(const MirrorPosition&) const = default;
};

}  // namespace klog
