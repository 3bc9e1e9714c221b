#pragma once

#include <sys/epoll.h>

#include <cerrno>
#include <initializer_list>

#include "libklog/base/descriptor.h"
#include "libklog/base/error.h"

namespace klog {

/// One descriptor that is readable while any of several others is, for a wait that takes only one.
class AnyReadable {
 public:
  /// A descriptor of -1 is left out.
  AnyReadable(std::initializer_list<int> descriptors) {
    if (!epoll_) fail_system(errno, "create", "an epoll descriptor");
    for (const int descriptor : descriptors) {
      epoll_event readable{.events = EPOLLIN, .data = {}};
      if (descriptor >= 0 && ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &readable) != 0)
        fail_system(errno, "watch", "a descriptor");
    }
  }

  int descriptor() const { return epoll_.get(); }

 private:
  Descriptor epoll_{::epoll_create1(EPOLL_CLOEXEC)};
};

}  // namespace klog
