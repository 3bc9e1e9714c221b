#pragma once

#include <deque>
#include <span>
#include <variant>

#include "libklog/base/file_span.h"
#include "libklog/base/types.h"

namespace klog {

/// A reply on its way into a TCP socket, partly from memory and partly from files. What it is made from must
/// outlive it.
class SplicedReply {
 public:
  enum class Progress { done, blocked, failed };

  SplicedReply(Bytes length, Bytes bytes, std::span<const Splice> splices);

  /// As much as the non-blocking `socket` takes. A file that has been cut short is a failure too.
  Progress send_to(int socket);
  size_t sent() const { return sent_; }

 private:
  std::deque<std::variant<Bytes, FileSpan>> parts_;
  size_t sent_ = 0;
};

}  // namespace klog
