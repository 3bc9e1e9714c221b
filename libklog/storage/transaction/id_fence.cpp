#include "libklog/storage/transaction/id_fence.h"

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/base/escape.h"
#include "libklog/format/checksum.h"
#include "libklog/format/envelope.h"
#include "libklog/format/local_producer.h"
#include "libklog/format/partitioner.h"
#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/transaction/state_topic.h"

namespace klog {
namespace {

constexpr Envelope fence_envelope{"KLGW", 1};
constexpr size_t max_fence_bytes = 512;
constexpr Duration fence_poll_interval{5};
/// Kafka's default for transactional.id.expiration.ms.
constexpr Duration life_of_idle_id = std::chrono::days(7);

bool has_its_name(FileSystem& fs, File& fence) {
  const auto named = fs.info(fence.path());
  return named && named->id == fence.info().id;
}

}  // namespace

/// Kafka allows no directory of klog's in a log directory, but ignores one in a partition.
Path IdFence::prepare_directory(const LogDirectory& directory, const Notify& notify) {
  const Topic states = find_or_create_transaction_topic(directory, notify);
  Path fences =
      prepare_home_of_transaction(directory, states, transactional_id_of_slot(0), notify).directory() /
      file_name::id_fences;
  directory.fs().make_directory(fences, /*inherit=*/true);
  return fences;
}

void IdFence::remove_expired(FileSystem& fs, const Path& fences) {
  const Timestamp limit = wall_clock() - life_of_idle_id;
  for (const DirectoryEntry& entry : fs.list(fences)) {
    const auto info = fs.info(fences / entry.name);
    if (!info || info->type != FileType::file || info->modified >= limit) continue;
    const auto file = fs.try_open(fences / entry.name, OpenMode::write);
    if (!file) continue;
    const auto lock = FileLock::try_take(*file, 0, LockMode::exclusive);
    if (lock && has_its_name(fs, *file) && file->info().modified < limit) fs.remove(file->path());
  }
}

IdFence::IdFence(FileSystem& fs, const Path& fences, std::string_view id, int interrupt, const Notify& notify)
    : file_(fs.open(fences / fmt::format("{:08x}{:08x}", crc32c(id), static_cast<uint32_t>(murmur2(id))),
                    OpenMode::lock)) {
  for (Deadline reminder = deadline_after(lock_patience);;) {
    if (auto lock = FileLock::try_take(*file_, 0, LockMode::exclusive)) {
      if (has_its_name(fs, *file_)) {
        lock_.emplace(std::move(*lock));
        return;
      }
      lock.reset();  // The id has expired since the file was opened.
      file_ = fs.open(file_->path(), OpenMode::lock);
      continue;
    }
    if (wait_readable(-1, {deadline_after(fence_poll_interval), interrupt}) == WaitResult::interrupted)
      fail(ErrorCode::busy, "another writer has a transaction of {} open", quote(id));
    if (!has_passed(reminder)) continue;
    reminder = no_deadline;
    report_lock_holder(*file_, 0, notify);
  }
}

IdFence::Holder IdFence::read() {
  const std::string content = read_range(*file_, FilePosition(0), max_fence_bytes);
  const auto payload = parse_file(file_->path(), [&] { return fence_envelope.unwrap(content); });
  if (!payload) return {};
  ByteReader in(*payload);
  return {.owner = in.get<uint64_t>(), .producer_id = in.get<int64_t>()};
}

void IdFence::write(const Holder& holder) {
  ByteBuffer payload;
  payload.put<uint64_t>(holder.owner);
  payload.put<int64_t>(holder.producer_id);
  file_->write(FilePosition(0), fence_envelope.wrap(payload.view()));
}

}  // namespace klog
