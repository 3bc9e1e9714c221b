#pragma once

#include <sys/eventfd.h>

#include <cerrno>

#include "libklog/base/descriptor.h"
#include "libklog/base/error.h"

namespace klog {

/// A descriptor that one thread makes readable for another.
class Bell {
 public:
  Bell() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!event_) fail_system(errno, "create", "an event descriptor");
  }

  int descriptor() const { return event_.get(); }
  void ring() const { ::eventfd_write(event_.get(), 1); }
  void silence() const {
    eventfd_t rings = 0;
    ::eventfd_read(event_.get(), &rings);
  }

 private:
  Descriptor event_;
};

}  // namespace klog
