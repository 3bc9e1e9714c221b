#pragma once

#include <functional>
#include <optional>
#include <span>

#include "libklog/group/group_lock.h"

namespace klog {

/// A seat in a group, and the partitions that come with it, until it is destroyed or its process dies. For
/// one thread.
class Membership {
 public:
  /// Sees the other members just before this one joins. Nobody else joins or takes a partition meanwhile.
  using Prepare = std::function<void(std::span<const Member> others)>;

  /// It owns nothing before the first rebalance().
  Membership(const OffsetStore& store, Partitions wanted, const Prepare& prepare, Notify notify);

  /// Gives up what should go to others, so commit first, and takes what is free of its own share. Call it
  /// whenever the directory of files() has changed, or a holder of its lock has gone.
  void rebalance(const Partitions& wanted) { try_rebalance(wanted, /*may_give_up=*/true); }
  /// The same, unless it would have to give a partition up. Then it changes nothing, and returns false.
  bool rebalance_without_loss(const Partitions& wanted) {
    return try_rebalance(wanted, /*may_give_up=*/false);
  }

  const GroupFiles& files() const { return lock_.files(); }
  const Partitions& owned() const { return self_.owned; }
  /// At the last rebalance() it had all of its share, and each partition that it wants had an owner.
  bool is_settled() const { return is_settled_; }

 private:
  bool try_rebalance(const Partitions& wanted, bool may_give_up);
  FileLock lock_roster() const;
  std::vector<Member> read_members(std::optional<LockSlot> own_seat) const;
  void write_members(std::vector<Member> members) const;

  FileSystem& fs_;
  std::string group_;
  Notify notify_;
  GroupLock lock_;
  Member self_;
  std::vector<Member> last_seen_;
  bool is_settled_ = false;
};

}  // namespace klog
