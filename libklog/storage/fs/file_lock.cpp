#include "libklog/storage/fs/file_lock.h"

#include <condition_variable>
#include <mutex>

namespace klog {
namespace {

constexpr std::chrono::seconds patience{10};

void remind(const std::stop_token& taken, File& file, LockSlot slot, const Notify& notify) {
  std::mutex mutex;
  std::unique_lock guard(mutex);
  std::condition_variable_any().wait_for(guard, taken, patience, [] { return false; });
  if (taken.stop_requested()) return;
  succeeds([&] {
    if (const auto holder = file.lock_holder(slot)) {
      notify(fmt::format("waiting for process {}, which holds {}", *holder, file.path()));
    }
  });
}

}  // namespace

FileLock::FileLock(File& file, LockSlot slot, LockMode mode, const Notify& notify) : FileLock(file, slot) {
  if (file.try_lock(slot, mode)) return;
  reminder_ = std::jthread(remind, std::ref(file), slot, notify);
  file.lock(slot, mode);
  reminder_.request_stop();
}

std::optional<FileLock> FileLock::try_take(File& file, LockSlot slot, LockMode mode) {
  return file.try_lock(slot, mode) ? std::optional(FileLock(file, slot)) : std::nullopt;
}

}  // namespace klog
