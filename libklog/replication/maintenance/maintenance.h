#pragma once

#include <optional>
#include <stop_token>

#include "libklog/base/tasks/job.h"
#include "libklog/base/tasks/sweep_pace.h"
#include "libklog/group/unread_records.h"
#include "libklog/replication/maintenance/eraser.h"
#include "libklog/storage/serve_lock.h"

namespace klog {

/// A server's work on its files that no request waits for: retention, compaction, erasure and the repair of
/// caches. A partition's failure goes to the log, and stops no other. Any thread may call it.
class Maintenance {
 public:
  /// The executor must stop before this object dies.
  Maintenance(LogDirectory directory, Executor& background, Notify log);
  ~Maintenance() { stop(); }

  /// Rebuilds the indexes and epoch checkpoints that hold junk, and begins the rounds of retention and
  /// compaction.
  ///
  /// `everything` does what `klog-retain DIR; klog-compact DIR` does, with `interval` between the rounds.
  /// `what_was_set` runs as often as the directory's defaults say. It applies no built-in retention, and
  /// leaves alone copies and the internal topics, whose writers compact them.
  void start(ServerMaintenance scope, Duration interval = {});
  /// Compacts the coordinators' topics each minute. A cluster's node needs that: a coordinator compacts as it
  /// writes, and its followers do not.
  void compact_offsets_topic();
  /// Says that klog.defaults may have changed, which can turn the rounds off or on.
  void review_defaults();
  /// Has the work that is under way leave early, and begins no more.
  void stop();

  Eraser& eraser() { return eraser_; }

 private:
  Deadline run_round_if_due();
  void maintain_topics(const std::vector<std::string>& names, ServerMaintenance scope) const;
  void maintain_topic(const Topic& topic, ServerMaintenance scope, UnreadRecords& unread) const;
  Deadline repair_next_caches();
  void list_partitions_to_repair();
  template <typename Work>
  bool try_to(Work work) const;

  const LogDirectory directory_;
  Executor& background_;
  const Notify log_;
  std::stop_source stop_;
  Eraser eraser_;

  std::atomic<ServerMaintenance> scope_ = ServerMaintenance::none;
  Duration fixed_interval_ = {};  ///< Set before `scope_`.
  std::optional<Deadline> last_round_;
  Job rounds_;
  bool has_waited_for_offsets_ = false;
  Job offsets_rounds_;

  std::atomic<bool> is_review_due_ = false;
  // Only `repairs_` uses these.
  std::optional<std::vector<std::pair<TopicPartition, int64_t>>> to_repair_;  ///< With index.interval.bytes.
  SweepPace repair_pace_;
  Job repairs_;
};

}  // namespace klog
