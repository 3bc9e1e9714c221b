#pragma once

#include "libklog/base/error.h"

namespace klog {

/// The caller's deadline or interrupt came while a server was being waited for. The message says why it was.
class CutShort : public Error {
 public:
  explicit CutShort(const std::string& message) : Error(ErrorCode::io, message) {}
};

}  // namespace klog
