#include "libklog/group/assignment.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace klog {
namespace {

struct Placement {
  std::vector<size_t> willing;
  std::optional<size_t> owner;
};

}  // namespace

std::vector<Partitions> assign(std::span<const Member> members) {
  std::map<TopicPartition, Placement> placements;
  std::vector<int64_t> loads(members.size());
  const auto give = [&](Placement& placement, size_t member) {
    if (placement.owner) --loads[*placement.owner];
    placement.owner = member;
    ++loads[member];
  };
  const auto least_loaded = [&](const Placement& placement) {
    return std::ranges::min(placement.willing, {}, [&](size_t member) { return loads[member]; });
  };

  for (size_t member = 0; member < members.size(); ++member) {
    for (const TopicPartition& id : members[member].wanted) {
      placements[id].willing.push_back(member);
      if (members[member].owned.contains(id)) give(placements[id], member);
    }
  }
  for (auto& [id, placement] : placements) {
    if (!placement.owner) give(placement, least_loaded(placement));
  }
  // Each move lowers the sum of the squared loads, so this ends. Taking from the fullest first spares the
  // others a partition that they would have to get back.
  for (int64_t load = loads.empty() ? 0 : std::ranges::max(loads); load > 1;) {
    bool has_moved = false;
    for (auto& [id, placement] : placements | std::views::reverse) {
      if (loads[*placement.owner] != load) continue;
      const size_t taker = least_loaded(placement);
      if (loads[taker] + 1 >= load) continue;
      give(placement, taker);
      has_moved = true;
    }
    load = has_moved ? std::ranges::max(loads) : load - 1;
  }

  std::vector<Partitions> shares(members.size());
  for (const auto& [id, placement] : placements) shares[*placement.owner].insert(id);
  return shares;
}

}  // namespace klog
