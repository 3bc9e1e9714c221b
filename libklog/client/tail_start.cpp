#include "libklog/client/tail_start.h"

namespace klog {

Offset find_tail_start(RecordStream& stream, OffsetRange range, int64_t count) {
  // Count backwards in windows that double, until one holds what is still missing.
  for (int64_t width = count; count > 0; width = std::min(width, INT64_MAX / 2) * 2) {
    const OffsetRange window{range.end - std::min(width, range.size()), range.end};
    if (window.empty()) break;
    int64_t found = 0;
    for (stream.select(window); stream.peek() != nullptr; stream.pop()) ++found;
    if (found > count) {
      for (stream.select(window); found > count && stream.peek() != nullptr; stream.pop()) --found;
      return stream.position();
    }
    count -= found;
    range.end = window.start;
  }
  return std::max(range.start, range.end);
}

}  // namespace klog
