#include "libklog/storage/fs/inheritance.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "libklog/storage/fs/permissions.h"

namespace klog {

Inheritance::Inheritance(int directory, const Path& path) : directory_(directory) {
  struct stat found{};
  if (::fstat(directory, &found) != 0) fail_system(errno, "look at", path);
  owner_ = found.st_uid;
  group_ = found.st_gid;
  mode_ = found.st_mode & (S_ISGID | ACCESSPERMS);
  // In a place like /tmp, everybody may add files, but not write to those of others.
  if ((found.st_mode & S_ISVTX) != 0) mode_ &= ~(S_IWGRP | S_IWOTH);
  favours_group_ = Permissions{owner_, group_, mode_}.favour_group();
}

template <typename Create>
Descriptor Inheritance::bequeath(mode_t mode, const Audience& audience, Create create) const {
  const bool as_owner = ::geteuid() == 0 && (owner_ != 0 || group_ != ::getegid());
  if (as_owner) {  // These two affect only this thread.
    ::setfsgid(group_);
    ::setfsuid(owner_);
  }
  Descriptor created = create(mode & ~audience.bits_to_withhold(group_));
  const int reason = errno;
  if (struct stat made{}; created && ::fstat(created.get(), &made) == 0) {
    // Outside the group, or on a file system that has no permissions, the file stays as it was made.
    const bool has_group = ::fchown(created.get(), static_cast<uid_t>(-1), group_) == 0;
    // The kernel has applied the umask to the mode that the file was made with.
    const mode_t allowed = made.st_mode | S_ISGID | S_IRWXU | (has_group && favours_group_ ? S_IRWXG : 0);
    ::fchmod(created.get(), mode & allowed & ~audience.bits_to_withhold(has_group ? group_ : made.st_gid));
  }
  if (as_owner) {
    ::setfsuid(0);
    ::setfsgid(::getegid());
  }
  errno = reason;
  return created;
}

Descriptor Inheritance::create_file(const char* name, bool for_writers_only) const {
  const mode_t writers = mode_ & (S_IWUSR | S_IWGRP | S_IWOTH);
  const mode_t mode = for_writers_only ? writers | (writers << 1) : mode_ & DEFFILEMODE;
  return bequeath(mode, {}, [&](mode_t first_mode) {
    return Descriptor(::openat(directory_, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, first_mode));
  });
}

bool Inheritance::create_directory(const char* name, const Audience& audience) const {
  return static_cast<bool>(bequeath(mode_, audience, [&](mode_t first_mode) {
    if (::mkdirat(directory_, name, first_mode) != 0) return Descriptor();
    return Descriptor(::openat(directory_, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }));
}

}  // namespace klog
