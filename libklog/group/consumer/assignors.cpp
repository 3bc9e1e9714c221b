#include "libklog/group/consumer/assignors.h"

#include <algorithm>

namespace klog {
namespace {

/// The members' shares, and the members in the order of their shares' sizes.
class Shares {
 public:
  explicit Shares(std::span<const Subscriber> members) : members_(members), shares_(members.size()) {}

  /// Leaves each member what it may keep, and returns the partitions that remain.
  std::vector<PartitionById> keep_last_targets(const TopicSizes& topics) {
    std::map<RawTopicId, std::vector<bool>> is_kept;
    for (const auto& [topic, count] : topics) is_kept[topic].resize(count);
    for (size_t member = 0; member < members_.size(); ++member) {
      for (const PartitionById& id : *members_[member].last_target) {
        if (!subscribes(member, id.topic) || id.partition < 0 || id.partition >= topics.at(id.topic))
          continue;
        if (is_kept[id.topic][id.partition]) continue;
        is_kept[id.topic][id.partition] = true;
        shares_[member].insert(shares_[member].end(), id);
      }
      if (!members_[member].topics.empty()) by_size_.emplace(shares_[member].size(), member);
    }
    std::vector<PartitionById> free;
    for (const auto& [topic, kept] : is_kept) {
      for (int32_t number = 0; number < std::ssize(kept); ++number) {
        if (!kept[number]) free.push_back({topic, number});
      }
    }
    return free;
  }

  void give_to_poorest(const PartitionById& id) {
    const auto taker =
        std::ranges::find_if(by_size_, [&](const Rank& rank) { return subscribes(rank.second, id.topic); });
    if (taker != by_size_.end()) change(taker->second, [&](AssignedPartitions& share) { share.insert(id); });
  }

  /// Each move lowers the sum of the squared sizes, so this ends. Taking from the richest first spares the
  /// others a partition that they would have to get back.
  void balance() {
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (std::set<Rank> givers = by_size_; !givers.empty();) {
        const size_t giver = givers.extract(std::prev(givers.end())).value().second;
        const auto taker = give_one_away(giver);
        if (!taker) continue;
        has_moved = true;
        givers.emplace(shares_[giver].size(), giver);
        if (givers.erase({shares_[*taker].size() - 1, *taker}) > 0)
          givers.emplace(shares_[*taker].size(), *taker);
      }
    }
  }

  std::vector<AssignedPartitions> take() && { return std::move(shares_); }

 private:
  using Rank = std::pair<size_t, size_t>;  ///< A share's size, and its member.

  bool subscribes(size_t member, const RawTopicId& topic) const {
    return std::ranges::binary_search(members_[member].topics, topic);
  }

  template <typename Change>
  void change(size_t member, Change apply) {
    by_size_.erase({shares_[member].size(), member});
    apply(shares_[member]);
    by_size_.emplace(shares_[member].size(), member);
  }

  /// The last partition of the first topic in the giver's share that the taker subscribes to.
  std::optional<PartitionById> find_gift(size_t giver, size_t taker) const {
    const AssignedPartitions& share = shares_[giver];
    for (auto first = share.begin(); first != share.end();) {
      const auto end = share.upper_bound({first->topic, INT32_MAX});
      if (subscribes(taker, first->topic)) return *std::prev(end);
      first = end;
    }
    return std::nullopt;
  }

  /// Returns the member that has got a partition, if any can take one for the balance.
  std::optional<size_t> give_one_away(size_t giver) {
    for (const Rank& rank : by_size_) {
      if (rank.first + 1 >= shares_[giver].size()) break;
      const size_t taker = rank.second;
      const auto gift = find_gift(giver, taker);
      if (!gift) continue;
      change(giver, [id = *gift](AssignedPartitions& share) { share.erase(id); });
      change(taker, [id = *gift](AssignedPartitions& share) { share.insert(id); });
      return taker;
    }
    return std::nullopt;
  }

  std::span<const Subscriber> members_;
  std::vector<AssignedPartitions> shares_;
  std::set<Rank> by_size_;
};

}  // namespace

std::vector<AssignedPartitions> assign_uniformly(std::span<const Subscriber> members,
                                                 const TopicSizes& topics) {
  Shares shares(members);
  for (const PartitionById& id : shares.keep_last_targets(topics)) shares.give_to_poorest(id);
  shares.balance();
  return std::move(shares).take();
}

std::vector<AssignedPartitions> assign_by_range(std::span<const Subscriber> members,
                                                const TopicSizes& topics) {
  std::map<RawTopicId, std::vector<size_t>> subscribers;
  for (size_t member = 0; member < members.size(); ++member) {
    for (const RawTopicId& topic : members[member].topics) subscribers[topic].push_back(member);
  }
  std::vector<AssignedPartitions> targets(members.size());
  for (const auto& [topic, takers] : subscribers) {
    const int64_t partitions = topics.at(topic);
    const int64_t count = std::ssize(takers);
    int32_t next = 0;
    for (int64_t place = 0; place < count; ++place) {
      for (int64_t left = partitions / count + (place < partitions % count ? 1 : 0); left > 0; --left)
        targets[takers[place]].insert({topic, next++});
    }
  }
  return targets;
}

}  // namespace klog
