#pragma once

#include <cstdint>
#include <utility>

namespace klog {

/// Makes what has been written to standard output durable, if that is a file or a block device. For a tool
/// that records its progress, and must not let a power cut keep the record and lose the output.
class StdoutFile {
 public:
  StdoutFile();

  /// Covers the writes of child processes too. It costs no sync if nothing has been written since the last.
  void sync();

 private:
  bool is_file_ = false;
  bool has_synced_name_ = false;
  std::pair<int64_t, int64_t> synced_size_and_position_;
};

}  // namespace klog
