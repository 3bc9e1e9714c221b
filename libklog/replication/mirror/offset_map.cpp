#include "libklog/replication/mirror/offset_map.h"

#include <algorithm>
#include <span>

namespace klog {
namespace {

constexpr size_t max_runs_in_position = 64;
constexpr size_t max_runs_in_page = 2048;

Offset end_of_run(const MirrorRun& run, Offset MirrorRun::* side) { return run.*side + run.count; }

}  // namespace

bool OffsetMap::has(Side side, Offset offset) {
  const std::optional<MirrorRun> run = run_from(side, offset);
  return run && (*run).*side == offset;
}

std::optional<MirrorRun> OffsetMap::run_from(Side side, Offset offset) {
  turn_to(side, offset);
  const auto run = std::ranges::partition_point(
      runs_, [&](const MirrorRun& one) { return end_of_run(one, side) <= offset; });
  if (run == runs_.end()) return std::nullopt;
  const int64_t passed = std::max<int64_t>(offset - (*run).*side, 0);
  return MirrorRun{run->source + passed, run->destination + passed, run->count - passed};
}

int64_t OffsetMap::first_page_for(Offset start) {
  turn_to(&MirrorRun::destination, start);
  return number_.value();
}

/// Takes the first page that ends after `offset`, or else the position's own runs.
void OffsetMap::turn_to(Side side, Offset offset) {
  if (number_ && offset >= end_of_run(before_, side) &&
      (number_ == position_.next_page || offset < end_of_run(runs_.back(), side)))
    return;
  number_.reset();
  runs_ = position_.runs;
  before_ = {};
  int64_t low = position_.first_page;
  int64_t high = position_.next_page;
  // Most look-ups are near the end, so the last page is tried first.
  for (int64_t tried = high - 1; low < high; tried = low + ((high - low) / 2)) {
    MirrorPage page = read_page_(tried);
    if (end_of_run(page.runs.back(), side) <= offset) {
      before_ = page.runs.back();
      low = tried + 1;
    } else {
      runs_ = std::move(page.runs);
      high = tried;
    }
  }
  number_ = high;
}

void add_run(MirrorPosition& position, const MirrorRun& run) {
  MirrorRun* last = position.runs.empty() ? nullptr : &position.runs.back();
  if (last != nullptr && last->source + last->count == run.source &&
      last->destination + last->count == run.destination) {
    last->count += run.count;
  } else {
    position.runs.push_back(run);
  }
  position.destination_end = run.destination + run.count;
}

std::vector<MirrorPage> seal_pages(MirrorPosition& position) {
  std::vector<MirrorPage> pages;
  if (position.runs.size() <= max_runs_in_position) return pages;
  for (std::span<const MirrorRun> left(position.runs.data(), position.runs.size() - 1); !left.empty();) {
    const std::span<const MirrorRun> some = left.first(std::min(left.size(), max_runs_in_page));
    pages.push_back({std::vector<MirrorRun>(some.begin(), some.end())});
    left = left.subspan(some.size());
  }
  position.next_page += std::ssize(pages);
  position.runs = std::vector<MirrorRun>{position.runs.back()};
  return pages;
}

}  // namespace klog
