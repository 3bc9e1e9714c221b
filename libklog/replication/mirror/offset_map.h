#pragma once

#include <functional>
#include <optional>

#include "libklog/format/mirror_position.h"

namespace klog {

/// Tells which offset each mirrored record of one partition has on the other side. The pages form a tree
/// in __klog_positions. The map holds one page at a time, so look-ups in rising order are fast.
class OffsetMap {
 public:
  using ReadPage = std::function<MirrorPage(const MirrorPageLink& link)>;

  OffsetMap(MirrorPosition position, ReadPage read_page)
      : position_(std::move(position)), read_page_(std::move(read_page)) {}

  const MirrorPosition& position() const { return position_; }

  /// Returns the copied records from the source's `offset` on, as far as they form a run. The run begins
  /// later if that record was not copied, and there is none if no later record was.
  std::optional<MirrorRun> from_source(Offset offset) { return run_from(&MirrorRun::source, offset); }
  std::optional<MirrorRun> from_destination(Offset offset) {
    return run_from(&MirrorRun::destination, offset);
  }

  bool has_source(Offset offset) { return has(&MirrorRun::source, offset); }
  bool has_destination(Offset offset) { return has(&MirrorRun::destination, offset); }

  /// The first page that is still of use once the destination begins at `start`.
  int64_t first_page_for(Offset start);

 private:
  using Side = Offset MirrorRun::*;

  bool has(Side side, Offset offset);
  std::optional<MirrorRun> run_from(Side side, Offset offset);
  void turn_to(Side side, Offset offset);
  std::optional<MirrorPageLink> follow(const std::vector<MirrorPageLink>& links, Side side, Offset offset);

  MirrorPosition position_;
  ReadPage read_page_;
  /// The page at hand. Its number is next_page for the position's own runs.
  std::optional<int64_t> number_;
  std::vector<MirrorRun> runs_;
  MirrorRun before_;  ///< An empty run at the end of the page before.
};

/// Adds a run after the position's last, and joins the two if they touch on both sides.
void add_run(MirrorPosition& position, const MirrorRun& run);

/// Stores a page, and returns its offset in __klog_positions.
using WriteMirrorPage = std::function<Offset(int64_t number, const MirrorPage& page)>;

/// Moves runs and links out of a position that has too many to be written with each transaction. The links
/// that stay grow with the logarithm of the number of runs.
void seal_pages(MirrorPosition& position, const WriteMirrorPage& write_page);

}  // namespace klog
