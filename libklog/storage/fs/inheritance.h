#pragma once

#include <sys/types.h>

#include "libklog/base/descriptor.h"
#include "libklog/storage/fs/audience.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

/// Makes files and directories that belong to whom their parent directory belongs, so that root's cron, or a
/// member of the group with a strict umask, locks nobody out. The umask limits what others may do, and the
/// group counts among those unless the directory favours it.
///
/// Root creates as the directory's owner, instead of changing the owner afterwards: killed at any moment, it
/// leaves no file of its own behind.
class Inheritance {
 public:
  /// `directory` is an open descriptor, which must outlive this.
  Inheritance(int directory, const Path& path);

  // These return an invalid descriptor or false, with errno set.
  Descriptor create_file(const char* name, bool for_writers_only) const;
  bool create_directory(const char* name, const Audience& audience = {}) const;

 private:
  /// `create` takes a mode, and returns a descriptor of what it has made.
  template <typename Create>
  Descriptor bequeath(mode_t mode, const Audience& audience, Create create) const;

  int directory_;
  uid_t owner_;
  gid_t group_;
  mode_t mode_;
  bool favours_group_;
};

}  // namespace klog
