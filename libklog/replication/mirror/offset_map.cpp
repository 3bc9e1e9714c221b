#include "libklog/replication/mirror/offset_map.h"

#include <algorithm>
#include <span>

#include "libklog/base/error.h"

namespace klog {
namespace {

constexpr size_t max_runs_in_position = 64;
constexpr size_t max_runs_in_page = 4096;
constexpr size_t links_in_page = 8;

Offset end_of_run(const MirrorRun& run, Offset MirrorRun::* side) { return run.*side + run.count; }

/// Stores a page of runs, and then gathers the links of each height that has come to fill a page.
void add_page(MirrorPosition& position, std::span<const MirrorRun> runs, const WriteMirrorPage& write_page) {
  std::vector<MirrorPageLink>& links = position.links;
  MirrorPageLink link{.source = end_of_run(runs.back(), &MirrorRun::source),
                      .destination = end_of_run(runs.back(), &MirrorRun::destination)};
  for (MirrorPage page{.runs = {runs.begin(), runs.end()}};; ++link.height) {
    link.number = position.next_page++;
    link.stored_at = write_page(link.number, page);
    links.push_back(link);
    if (links.size() < links_in_page || links[links.size() - links_in_page].height != link.height) return;
    page = {.links = {links.end() - links_in_page, links.end()}};
    links.resize(links.size() - links_in_page);
  }
}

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
  before_ = {};
  std::optional<MirrorPageLink> link = follow(position_.links, side, offset);
  if (!link) runs_ = position_.runs;
  while (link) {
    MirrorPage page = read_page_(*link);
    if (!page.runs.empty()) {
      runs_ = std::move(page.runs);
      break;
    }
    const int64_t parent = link->number;
    link = follow(page.links, side, offset);
    if (!link || link->number >= parent)
      fail(ErrorCode::damaged, "page {} of the map of offsets does not lead to offset {}", parent, offset);
  }
  number_ = link ? link->number : position_.next_page;
}

/// Returns the first link to a page that ends after `offset` and is not deleted.
std::optional<MirrorPageLink> OffsetMap::follow(const std::vector<MirrorPageLink>& links, Side side,
                                                Offset offset) {
  for (const MirrorPageLink& link : links) {
    if (link.number < position_.first_page) continue;
    const MirrorRun end{link.source, link.destination};
    if (end.*side > offset) return link;
    before_ = end;
  }
  return std::nullopt;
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

void seal_pages(MirrorPosition& position, const WriteMirrorPage& write_page) {
  if (position.runs.size() <= max_runs_in_position) return;
  for (std::span<const MirrorRun> left(position.runs.data(), position.runs.size() - 1); !left.empty();) {
    const std::span<const MirrorRun> some = left.first(std::min(left.size(), max_runs_in_page));
    add_page(position, some, write_page);
    left = left.subspan(some.size());
  }
  position.runs = std::vector<MirrorRun>{position.runs.back()};
}

}  // namespace klog
