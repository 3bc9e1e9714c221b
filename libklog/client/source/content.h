#pragma once

#include <memory>
#include <optional>
#include <string>

#include "libklog/client/source/fingerprint.h"
#include "libklog/format/gzip_stream.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

/// What was written to a file, which may have been packed by gzip since. Then it is read fastest forwards.
class Content {
 public:
  Content(std::unique_ptr<File> file, bool is_gzip) : file_(std::move(file)), is_gzip_(is_gzip) {}

  File& file() { return *file_; }
  bool is_gzip() const { return is_gzip_; }
  /// Once a read has come up short: whether that was because the gzip data is cut off or damaged.
  bool is_broken() const { return gzip_ && !gzip_->is_complete(); }

  /// Fewer than `count` bytes only at the end.
  std::string read(FilePosition position, int64_t count);
  std::string head() { return read(FilePosition(0), Fingerprint::head_bytes); }
  /// The bytes before `end` that a fingerprint covers.
  std::string tail(FilePosition end);
  FilePosition length();

  Fingerprint fingerprint(FilePosition length);
  bool begins_with(const Fingerprint& known);

 private:
  size_t inflate(std::span<char> into);
  void inflate_up_to(FilePosition position);

  std::unique_ptr<File> file_;
  bool is_gzip_;
  std::unique_ptr<GzipStream> gzip_;
  FilePosition packed_end_;  ///< Of packed_, in the file.
  std::string packed_;
  FilePosition inflated_;
};

}  // namespace klog
