#pragma once

#include <optional>

#include "libklog/client/source/checkpoint.h"
#include "libklog/storage/fs/file_lock.h"

namespace klog {

/// The files of one source, in a partition's directory, and the right to change them.
class CheckpointFile {
 public:
  static constexpr size_t max_name_bytes = 4 * kib;
  /// Whoever holds this slot of the lock file may change the source's files.
  static constexpr LockSlot running_slot = 0;

  // The two files beside the checkpoint at `path`.
  static Path lock_path(const Path& path) { return path.native() + ".lock"; }
  static Path temporary_path(const Path& path) { return path.native() + ".tmp"; }

  /// An empty name, or one over the limit, is an ErrorCode::invalid_argument.
  static void check_name(std::string_view name);

  /// Waits for another run under this name to end. A follower does not end, so unless this one `follows` too,
  /// meeting one is an ErrorCode::busy.
  CheckpointFile(FileSystem& fs, const Path& directory, std::string_view name, bool follows,
                 const Notify& notify);

  const Path& path() const { return path_; }
  /// Nothing for a new source.
  std::optional<std::pair<SourceCheckpoint, Round>> load();
  /// Durably, and in one step.
  void save(const SourceCheckpoint& checkpoint, const Round& round);
  /// Durably takes the round off what save() wrote.
  void drop_round();

  // A count of the steps that a round has got through. It outlives the process, but not a power cut.
  uint64_t cache_stamp() { return lock_file_->info().cache_stamp; }
  void note_steps(const Round& round, int64_t steps);
  /// Nothing if the count may have been lost.
  std::optional<int64_t> steps(const Round& round);

 private:
  FileLock take_lock(std::string_view name, bool follows, const Notify& notify);
  void refuse_follower(std::string_view name, const Notify& notify);
  void check_not_deleted();

  FileSystem* fs_;
  Path path_;
  std::unique_ptr<File> lock_file_;
  FileLock running_;
  std::unique_ptr<File> saved_;
  FilePosition round_start_;
};

}  // namespace klog
