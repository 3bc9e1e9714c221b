#include "tools/read/stdout_pipe.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "libklog/base/error.h"
#include "libklog/base/wait_any.h"

namespace klog {
namespace {

mode_t mode_of_stdout() {
  struct stat status{};
  return ::fstat(STDOUT_FILENO, &status) == 0 ? status.st_mode : 0;
}

int events_of_stdout() {
  pollfd output{STDOUT_FILENO, POLLOUT, 0};
  TEMP_FAILURE_RETRY(::poll(&output, 1, 0));
  return output.revents;
}

}  // namespace

bool StdoutPipe::is_present() { return S_ISFIFO(mode_of_stdout()) || S_ISSOCK(mode_of_stdout()); }

StdoutPipe::StdoutPipe()
    : is_socket_(S_ISSOCK(mode_of_stdout())),
      own_(is_socket_ ? -1 : ::open("/proc/self/fd/1", O_WRONLY | O_NONBLOCK | O_CLOEXEC)) {}

size_t StdoutPipe::write_some(Bytes bytes) {
  ssize_t count = 0;
  if (is_socket_) {
    count = ::send(STDOUT_FILENO, bytes.data(), bytes.size(), MSG_DONTWAIT);
  } else if (own_) {
    count = ::write(own_.get(), bytes.data(), bytes.size());
  } else if (events_of_stdout() != 0) {
    // Another user's pipe cannot be opened again. One that is writable has room for PIPE_BUF bytes.
    count = ::write(STDOUT_FILENO, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF));
  }
  if (count >= 0) {
    written_ += count;
    widener_.note(STDOUT_FILENO, count);
    return count;
  }
  if (errno == EPIPE || errno == ECONNRESET) {
    has_hung_up_ = true;
  } else if (errno != EAGAIN && errno != EINTR) {
    fail_system(errno, "write to", "standard output");
  }
  return 0;
}

void StdoutPipe::wait_for_room(const WaitLimit& limit) { wait_for_any({{STDOUT_FILENO, POLLOUT, 0}}, limit); }

void StdoutPipe::enlarge(size_t bytes) const {
  int size = is_socket_ ? 0 : ::fcntl(STDOUT_FILENO, F_GETPIPE_SZ);
  socklen_t length = sizeof(size);
  if (is_socket_) ::getsockopt(STDOUT_FILENO, SOL_SOCKET, SO_SNDBUF, &size, &length);
  size += static_cast<int>(std::min<size_t>(bytes, INT_MAX / 4));
  is_socket_ ? ::setsockopt(STDOUT_FILENO, SOL_SOCKET, SO_SNDBUF, &size, length)
             : ::fcntl(STDOUT_FILENO, F_SETPIPE_SZ, size);
}

/// It may be too much: other writers' bytes count too, and so does a socket's overhead.
int64_t StdoutPipe::unread() const {
  int bytes = 0;
  return ::ioctl(STDOUT_FILENO, is_socket_ ? SIOCOUTQ : FIONREAD, &bytes) == 0 ? bytes : 0;
}

void StdoutPipe::look() {
  // A pipe keeps what its reader has left behind. A socket drops that, and reports an error.
  if (is_socket_ && has_hung_up_) return;
  int64_t left = unread();
  const int events = events_of_stdout();
  if ((events & (POLLERR | POLLHUP)) != 0) {
    has_hung_up_ = true;
    left = is_socket_ && (events & POLLERR) != 0 ? written_ : unread();
  }
  taken_ = std::max(taken_, written_ - left);
}

}  // namespace klog
