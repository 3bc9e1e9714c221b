#pragma once

#include <string>

#include "libklog/client/splitter.h"

namespace klog {

/// Finds the runs of zero bytes in a shipped file that nobody has written. A power cut leaves one where the
/// file's size reached the disk before its data. A writer without O_APPEND leaves one at the start, since it
/// keeps its position when its file is truncated. It does no I/O.
class ZeroGaps {
 public:
  explicit ZeroGaps(const Framing& framing);

  /// For a file that is read from its start. `previous_length` is that of the generation before it, or 0.
  void begin_file(Bytes start, int64_t previous_length);
  /// For UTF-16 and UTF-32, whose zeros cannot be told apart by bytes.
  void disable() { finds_gaps_ = false; }

  struct Cut {
    size_t zeros = 0;        ///< So many bytes at the front are to be skipped.
    bool ends_item = false;  ///< The gap is over, and has cut short the item before it.
    size_t text = 0;         ///< So many bytes follow that are input.
    bool is_at_gap = false;  ///< The rest begins with another gap. Otherwise it has to wait for more bytes.
  };

  /// Cuts the next part off `bytes`. `is_in_item` says that the input so far ends in an unfinished item.
  Cut cut(Bytes bytes, bool is_in_item, bool has_more);

 private:
  size_t find_gap(Bytes text, bool is_in_item) const;

  std::string delimiter_;
  bool finds_gaps_;         ///< Where items have lengths, zeros are as good as any other bytes.
  int64_t zeros_left_ = 0;  ///< In a gap, the most that it can still have. Otherwise 0.
};

}  // namespace klog
