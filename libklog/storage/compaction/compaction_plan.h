#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libklog/storage/compaction/compaction_scope.h"

namespace klog {

/// The records that go, by cause.
struct Losses {
  int64_t obsolete = 0;  ///< Replaced by a newer one, or aborted.
  int64_t expired = 0;   ///< Tombstones and markers past their horizon.
  int64_t erased = 0;

  int64_t total() const { return obsolete + expired + erased; }
  void operator+=(const Losses& more) {
    obsolete += more.obsolete;
    expired += more.expired;
    erased += more.erased;
  }
};

/// What compaction makes of one segment.
struct Yield {
  bool differs = false;
  bool lacks_index = false;  ///< As an interrupted swap leaves it.
  int64_t bytes = 0;
  int64_t kept = 0;  ///< Records.
  Losses losses = {};
  int64_t new_horizons = 0;  ///< The batches that get one.
  Timestamp earliest_horizon = Timestamp::max();
  Offset purged_below = {};                  ///< After the last tombstone or marker that goes for good.
  std::vector<Offset> removed_markers = {};  ///< Rising.
  // Of the batches that stay.
  Offset last_offset = {};
  Timestamp oldest = Timestamp::max();
  Timestamp newest = no_timestamp;
};

enum class SegmentAction {
  keep,
  rewrite,  ///< It is replaced by what stays of it, and of those that merge into it.
  merge,    ///< What stays of it goes into the last segment before it that is rewritten.
  remove,   ///< Nothing of it stays.
};

std::string_view action_name(SegmentAction action);

struct SegmentPlan {
  SegmentOutline input;
  std::optional<Yield> yield = {};  ///< Nothing if it is not read.
  SegmentAction action = SegmentAction::keep;
  std::string reason = {};
};

/// Neighbours that become one segment, with the first one's name.
struct SegmentGroup {
  size_t first = 0;
  size_t count = 1;
};

struct CompactionPlan {
  bool rolls = false;
  /// The remains of an interrupted merge, which are removed first.
  std::vector<Segment> covered = {};
  std::vector<SegmentPlan> segments = {};  ///< All the others, in order.
  std::vector<SegmentGroup> groups = {};   ///< Those in which anything changes.
  /// Afterwards the log is clean below this offset. Nothing if compaction is not due.
  std::optional<Offset> clean_below = {};
  int passes = 0;
  int64_t room_bytes = 0;  ///< The free space that it needs.
  /// Says of each damaged segment why no key can be erased from it.
  std::vector<std::string> damage = {};
};

/// Groups the segments, and says what becomes of each and why. `yields` belong to the first closed segments;
/// a damaged one has none. A pure function.
CompactionPlan make_plan(const LogOutline& log, const CompactionScope& scope, const TopicSettings& settings,
                         std::vector<std::optional<Yield>> yields);

}  // namespace klog
