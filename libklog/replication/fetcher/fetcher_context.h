#pragma once

#include <atomic>

#include "libklog/base/file_limit.h"
#include "libklog/base/in_parallel.h"
#include "libklog/base/scope_exit.h"
#include "libklog/base/tasks/condition.h"
#include "libklog/client/copy_meter.h"
#include "libklog/replication/fetcher/throttle.h"
#include "libklog/storage/replica/replica.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// One partition that a fetcher is to copy. The partition has the follower's role already.
struct FetchAssignment {
  TopicPartition id;
  Fence fence;
  Uuid source_topic_id = {};
  LeaderEpoch source_epoch{-1};
  Properties settings = {};
  bool is_throttled = false;
};

/// Replicas that stay open get half of the limit of open files. The rest is for sockets, and for replicas
/// that are open briefly.
inline int64_t replicas_that_may_stay_open() {
  return static_cast<int64_t>(partitions_that_fit_the_file_limit(2 * Replica::open_files));
}

/// What all the threads of one klog-replicate share.
struct FetcherContext {
  LogDirectory directory;
  WriteClaim claim;
  Notify notify;
  CopyMeter& meter;
  int32_t node_id = -1;    ///< The broker that this follower belongs to, or -1 for a copy.
  bool keeps_old = false;  ///< Records stay when the source deletes them by retention or trim.
  bool once = false;       ///< A partition is done when it has what the source had at the start.
  Throttle throttle = {};
  /// For a copy: hears the producer ids of `klog-append --source` in the copied batches, on any thread.
  std::function<void(int64_t producer_id)> on_shipper = {};
  /// A copy has skipped records or tombstones that its source no longer has, and has told `notify`.
  std::atomic<bool> has_gaps = false;
  /// How many more replicas may keep their files open.
  std::atomic<int64_t> room_for_replicas = replicas_that_may_stay_open();

  /// How many more replicas may be open briefly. Each needs a file or two beyond its own.
  int64_t room_for_visits = std::max<int64_t>(replicas_that_may_stay_open() * 3 / 4, 1);
  std::mutex visits_mutex = {};
  Condition visit_ended = {};

  bool is_copy() const { return node_id < 0; }

  /// Like in_parallel(), for work that opens a partition's files. It keeps within the limit of open files.
  template <typename Items, typename Work>
  void for_each_partition(const Items& items, Work work) {
    in_parallel(items, [&](const auto& item) {
      std::unique_lock guard(visits_mutex);
      visit_ended.wait_until(guard, no_deadline, [&] { return room_for_visits > 0; });
      --room_for_visits;
      guard.unlock();
      const ScopeExit leave([&] {
        guard.lock();
        ++room_for_visits;
        visit_ended.notify_all();
      });
      work(item);
    });
  }
};

}  // namespace klog
