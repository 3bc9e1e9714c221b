#pragma once

#include "libklog/base/error.h"

namespace klog {

/// What fail_system() throws for EMFILE and ENFILE. The call has not begun, so it says nothing of the disk.
class OutOfDescriptors : public Error {
 public:
  using Error::Error;
};

}  // namespace klog
