#pragma once

#include <map>
#include <memory>
#include <string>

#include "libklog/client/consumer.h"
#include "libklog/format/mirror_position.h"

namespace klog {

/// Fetches pages of offset maps from __klog_positions, and keeps a few MiB of those that it has fetched.
class MirrorPageReader {
 public:
  /// `place` is a directory or a cluster. It opens nothing yet.
  MirrorPageReader(FileSystem& fs, const Target& place, int interrupt);

  /// If the record at `offset` is not a page with this key, it is an ErrorCode::damaged.
  MirrorPage read(const std::string& key, Offset offset);

 private:
  std::optional<std::string> fetch(const std::string& key, Offset offset);

  FileSystem& fs_;
  Target target_;
  int interrupt_;
  std::unique_ptr<Consumer> consumer_;
  Cursor* cursor_ = nullptr;
  Offset end_;  ///< As the cursor has last found it.
  std::map<Offset, std::string> cache_;
  size_t cached_bytes_ = 0;
};

}  // namespace klog
