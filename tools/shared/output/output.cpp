#include "tools/shared/output/output.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "libklog/base/error.h"
#include "tools/shared/output/progress_bar.h"
#include "tools/shared/output/terminal.h"

namespace klog {

void Output::flush() {
  ProgressBar::erase();
  if (stdout_is_terminal()) buffer_ = with_high_controls_escaped(buffer_.view());
  Bytes rest = buffer_.view();
  buffer_.clear();  // After a failure, what is left must not be written a second time.
  if (writer_ && !rest.empty()) return writer_(rest);
  while (!rest.empty()) {
    const ssize_t count = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(count);
      widener_.note(STDOUT_FILENO, count);
    } else if (errno == EPIPE) {
      throw OutputClosed();
    } else if (errno == EAGAIN) {
      pollfd writable{STDOUT_FILENO, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      has_failed_ = true;
      fail_system(errno, "write to", "standard output");
    }
  }
}

}  // namespace klog
