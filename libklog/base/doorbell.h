#pragma once

#include <sys/eventfd.h>

#include <cerrno>

#include "libklog/base/descriptor.h"
#include "libklog/base/error.h"
#include "libklog/base/waiting.h"

namespace klog {

/// A descriptor that any thread can make readable, to end another's wait.
class Doorbell {
 public:
  Doorbell() {
    if (!event_) fail_system(errno, "create", "an event descriptor");
  }

  int descriptor() const { return event_.get(); }
  void ring() const { ::eventfd_write(event_.get(), 1); }
  void silence() const {
    eventfd_t rings = 0;
    ::eventfd_read(event_.get(), &rings);
  }

  /// Until it rings. A ring since the last wait counts.
  void wait(Duration at_most) const {
    wait_readable(event_.get(), {deadline_after(at_most)});
    silence();
  }

 private:
  Descriptor event_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace klog
