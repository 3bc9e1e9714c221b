#include "libklog/storage/partition/partition_access.h"

#include "libklog/storage/fs/whole_files.h"

namespace klog {

PartitionAccess::PartitionAccess(Partition partition, WriteClaim claim, Notify notify)
    : partition_(std::move(partition)),
      claim_(std::move(claim)),
      notify_(std::move(notify)),
      lock_file_(partition_.fs().open(partition_.directory() / file_name::lock, OpenMode::lock)),
      lock_file_id_(lock_file_->info().id),
      state_file_(partition_.fs().open(partition_.directory() / file_name::state, OpenMode::create)) {}

FileLock PartitionAccess::lock(PartitionLock which) {
  FileLock lock(*lock_file_, static_cast<LockSlot>(which), LockMode::exclusive, notify_);
  check_not_deleted();
  return lock;
}

std::optional<FileLock> PartitionAccess::try_lock(PartitionLock which) {
  auto lock = FileLock::try_take(*lock_file_, static_cast<LockSlot>(which), LockMode::exclusive);
  if (lock) check_not_deleted();
  return lock;
}

void PartitionAccess::check_not_deleted() {
  const auto named = partition_.fs().info(lock_file_->path());
  if (!named || named->id != lock_file_id_)
    fail(ErrorCode::not_found, "{} was deleted", partition_.directory());
}

void PartitionAccess::store(PartitionState state) {
  ++state.revision;
  const std::string copy = state.encode();
  // Begin with a copy that is damaged or behind, so that a good one is on the disk at every moment.
  const auto first = PartitionState::decode_copy(read_range(*state_file_, FilePosition(0), copy.size()));
  const bool first_is_current = first && first->revision == state.revision - 1;
  for (const bool second : {first_is_current, !first_is_current}) {
    state_file_->write(FilePosition(second ? std::ssize(copy) : 0), copy);
    state_file_->sync();
  }
  partition_.fs().sync_directory(partition_.directory());
}

void PartitionAccess::store_first(PartitionState state) {
  ++state.revision;
  state_file_->write(FilePosition(0), state.encode() + state.encode());
}

}  // namespace klog
