#pragma once

#include <set>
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

/// Where a MirrorPage is stored, and how far it reaches.
struct MirrorPageLink {
  int64_t number = 0;
  int64_t height = 0;     ///< 0 for a page of runs, and otherwise one more than that of the page's links.
  Offset stored_at = {};  ///< The page's offset in __klog_positions.
  // The offsets after the page's last run.
  Offset source = {};
  Offset destination = {};

  bool operator==(const MirrorPageLink&) const = default;
};

/// Either runs or links that have been moved out of a MirrorPosition. A page never changes.
struct MirrorPage {
  std::vector<MirrorRun> runs = {};  ///< Rising on both sides.
  std::vector<MirrorPageLink> links = {};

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

  // Pages are numbered as they are written, and those below first_page are deleted.
  int64_t first_page = 0;
  int64_t next_page = 0;
  std::vector<MirrorRun> runs = {};        ///< The latest. The last run is never in a page.
  std::vector<MirrorPageLink> links = {};  ///< To the runs before those, the earliest first.

  /// The ids of the topics from which other mirrors had brought some of the copied records to the source,
  /// directly or not.
  std::set<std::string> upstream = {};

  static MirrorPosition decode(Bytes value);
  std::string encode() const;
  bool operator==(const MirrorPosition&) const = default;
};

}  // namespace klog
