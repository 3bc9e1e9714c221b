#include "libklog/replication/maintenance/dead_writer_job.h"

#include "libklog/storage/fs/file_lock.h"
#include "libklog/storage/transaction/dead_writers.h"

namespace klog {
namespace {

constexpr Duration first_pause_for_markers{2};
constexpr Duration max_pause_for_lock{100};
constexpr Duration pause_after_failed_markers{1000};

}  // namespace

/// It waits for no lock, so a partition that is stuck takes no thread and delays no other writer's markers.
Deadline DeadWriterJob::step() {
  const LockPolicy policy(LockPolicy::give_up);
  const UnfinishedTransactions left = finish_dead_transactions(directory_, log_);
  const std::string failure = left.failure ? left.failure->what() : "";
  if (std::exchange(last_failure_, failure) != failure && left.failure) log_(failure);
  attempts_ = left.is_postponed ? std::min(attempts_ + 1, 1000) : 0;
  if (left.is_postponed)
    return deadline_after(std::min(attempts_ * first_pause_for_markers, max_pause_for_lock));
  return left.failure ? deadline_after(pause_after_failed_markers) : no_deadline;
}

}  // namespace klog
