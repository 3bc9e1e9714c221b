#pragma once

#include <memory>
#include <span>

#include "libklog/base/byte_buffer.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

/// Bytes that grow at the end, and may outgrow memory: then they go to a file without a name in $TMPDIR.
class Spool {
 public:
  /// It holds about `memory_bytes` at most, and needs no file until there are more.
  explicit Spool(size_t memory_bytes) : memory_bytes_(memory_bytes) {}

  int64_t size() const { return written_ + std::ssize(newest_); }
  void append(Bytes bytes);
  /// Fills `into`, for which there must be enough from `position` on.
  void read(int64_t position, std::span<char> into) const;

 private:
  size_t memory_bytes_;
  std::unique_ptr<File> file_;
  int64_t written_ = 0;
  ByteBuffer newest_;
};

/// Takes the bytes of a spool in order, through a buffer.
class SpoolReader {
 public:
  /// `spool` must outlive it.
  explicit SpoolReader(const Spool& spool) : spool_(&spool) {}

  bool empty() const { return fetched_ == spool_->size() && taken_ == buffer_.size(); }
  /// Valid until the next call.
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
