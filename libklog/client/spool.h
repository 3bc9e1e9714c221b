#pragma once

#include <functional>
#include <memory>
#include <span>

#include "libklog/base/byte_buffer.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

/// A growing sequence of bytes that may outgrow memory. It then goes to a file without a name in $TMPDIR.
class Spool {
 public:
  using OpenFile = std::function<std::unique_ptr<File>()>;

  /// The spool keeps about `memory_bytes` at most in memory, and creates no file until there are more.
  /// `open_file` puts that file elsewhere.
  explicit Spool(size_t memory_bytes, OpenFile open_file = {})
      : memory_bytes_(memory_bytes), open_file_(std::move(open_file)) {}

  int64_t size() const { return written_ + std::ssize(newest_); }
  void append(Bytes bytes);
  /// Fills `into` from `position` on. The spool must have enough bytes there.
  void read(int64_t position, std::span<char> into) const;

 private:
  size_t memory_bytes_;
  OpenFile open_file_;
  std::unique_ptr<File> file_;
  int64_t written_ = 0;
  ByteBuffer newest_;
};

/// Reads the bytes of a spool in order, through a buffer.
class SpoolReader {
 public:
  /// `spool` must outlive the reader.
  explicit SpoolReader(const Spool& spool) : spool_(&spool) {}

  bool empty() const { return fetched_ == spool_->size() && taken_ == buffer_.size(); }
  /// Returns the next `count` bytes, which are valid until the next call.
  Bytes take(size_t count);

 private:
  const Spool* spool_;
  int64_t fetched_ = 0;
  ByteBuffer buffer_;
  size_t taken_ = 0;
};

// A plain struct goes into a spool as it lies in memory, since no other process reads it.
template <typename Plain>
void append_plain(Spool& spool, const Plain& value) {
  spool.append({reinterpret_cast<const char*>(&value), sizeof value});
}
template <typename Plain>
Plain take_plain(SpoolReader& reader) {
  Plain value{};
  std::memcpy(&value, reader.take(sizeof value).data(), sizeof value);
  return value;
}

}  // namespace klog
