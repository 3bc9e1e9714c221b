#pragma once

#include <sys/types.h>

#include <optional>

#include "libklog/storage/fs/file_system.h"

namespace klog {

/// Who may read some data beside its owner: everybody, one group, or nobody. Whatever is made of the data
/// must have no other readers.
class Audience {
 public:
  /// Everybody.
  Audience() = default;
  /// For data whose readers are not known: nobody, but for a group with which the directory `place` is
  /// shared on purpose.
  static Audience of_unknown_source(FileSystem& fs, const Path& place);

  bool is_everybody() const { return is_everybody_; }

  /// Leaves those who may reach and read the file or directory `source`. The directories above `place`, where
  /// the data is to go, do not count: they guard both alike.
  void limit_to_readers_of(FileSystem& fs, const Path& source, const Path& place);
  /// Leaves those whom one file or directory lets in, whatever lies above it.
  void limit_to(const Permissions& permissions, mode_t wanted);

  /// The permission bits that a file of that group must not have.
  mode_t bits_to_withhold(gid_t group) const;

  /// Closes a file or directory to all others. Returns whether it was open to any.
  bool restrict(FileSystem& fs, const Path& path) const;
  /// As make_directories(), and restricts the directory if it is empty. One that holds something is in use by
  /// others, and so may be one that belongs to somebody else.
  void prepare_directory(FileSystem& fs, const Path& path) const;

 private:
  bool is_everybody_ = true;
  std::optional<gid_t> group_;
};

}  // namespace klog
