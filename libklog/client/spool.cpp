#include "libklog/client/spool.h"

#include <cstdlib>

#include "libklog/base/units.h"

namespace klog {
namespace {

std::unique_ptr<File> open_temporary_file() {
  const char* chosen = ::secure_getenv("TMPDIR");
  try {
    return real_file_system().open_scratch(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
  } catch (const Error& error) {
    fail(ErrorCode::io, "{}; a temporary file is needed, so set TMPDIR to a directory with room",
         error.what());
  }
}

}  // namespace

void Spool::append(Bytes bytes) {
  // Once there is a file, a large piece is not worth a copy.
  const bool is_worth_keeping = !file_ || bytes.size() < 64 * kib;
  if (is_worth_keeping && newest_.size() + bytes.size() <= memory_bytes_) return newest_.append(bytes);
  if (!file_) file_ = open_file_ ? open_file_() : open_temporary_file();
  for (const Bytes part : {newest_.view(), bytes}) {
    file_->write(FilePosition(written_), part);
    written_ += std::ssize(part);
  }
  newest_.clear();
}

void Spool::read(int64_t position, std::span<char> into) const {
  const size_t in_file = std::clamp<int64_t>(written_ - position, 0, std::ssize(into));
  if (in_file > 0 && file_->read(FilePosition(position), into.first(in_file)) < in_file)
    fail(ErrorCode::io, "a temporary file has lost its end");
  const size_t start = std::max<int64_t>(position - written_, 0);
  store_bytes(into.data() + in_file, newest_.view().substr(start, into.size() - in_file));
}

Bytes SpoolReader::take(size_t count) {
  if (buffer_.size() - taken_ < count) {
    buffer_.drop_front(std::exchange(taken_, 0));
    const size_t more = std::min<size_t>(count + 16 * kib, spool_->size() - fetched_);
    spool_->read(fetched_, {buffer_.room(more), more});
    buffer_.commit(more);
    fetched_ += static_cast<int64_t>(more);
  }
  return buffer_.view().substr(std::exchange(taken_, taken_ + count), count);
}

}  // namespace klog
