#include "tools/shared/input/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "libklog/base/error.h"

namespace klog {

InputFile::InputFile(const std::string& path, bool is_text)
    : name_(path == "-" ? "standard input" : path),
      // O_NONBLOCK leaves the wait for a named pipe's writer to read(), which a signal can end.
      descriptor_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (!descriptor_) fail_system(errno, "open", name_);
  if (is_text) decoder_.emplace();
  struct stat found{};
  if (::fstat(descriptor_.get(), &found) == 0 && S_ISREG(found.st_mode)) size_ = found.st_size;
}

void InputFile::check(const std::string& path) {
  if (path == "-") return;
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0 || ::eaccess(path.c_str(), R_OK) != 0)
    fail_system(errno, "open", path);
  if (S_ISDIR(found.st_mode)) fail_system(EISDIR, "read", path);
}

std::optional<int64_t> InputFile::size_if_regular(const std::string& path) {
  struct stat found{};
  const int result = path == "-" ? ::fstat(STDIN_FILENO, &found) : ::stat(path.c_str(), &found);
  return result == 0 && S_ISREG(found.st_mode) ? std::optional<int64_t>(found.st_size) : std::nullopt;
}

InputFile::Result InputFile::read(ByteBuffer& into, const WaitLimit& limit) {
  if (is_broken_) fail(ErrorCode::bad_input, "the text is not valid {}", decoder_->encoding());
  const WaitResult waited = wait_readable(descriptor_.get(), limit);
  if (waited != WaitResult::ready)
    return waited == WaitResult::timed_out ? Result::timed_out : Result::interrupted;

  const bool decodes = decoder_ && !decoder_->passes_through();
  undecoded_.clear();
  const auto count = read_piece(decodes ? undecoded_ : into);
  if (!count) return Result::more;
  is_broken_ = decodes && !decoder_->decode(undecoded_.view(), into);
  return *count == 0 && !is_broken_ ? Result::ended : Result::more;
}

/// Nothing if it should be tried again.
std::optional<size_t> InputFile::read_piece(ByteBuffer& into) {
  constexpr size_t piece_bytes = 128 * kib;
  const ssize_t count = ::read(descriptor_.get(), into.room(piece_bytes), piece_bytes);
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return std::nullopt;
  if (count < 0) fail_system(errno, "read", name_);
  into.commit(count);
  bytes_read_ += count;
  widener_.note(descriptor_.get(), count);
  return count;
}

}  // namespace klog
