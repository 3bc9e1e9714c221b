#include "tools/append/offset_printer.h"

#include <cerrno>

#include "libklog/base/error.h"
#include "tools/shared/output/json_writer.h"

namespace klog {

/// After a failure it prints nothing more, so that it neither leaves a hole nor hinders the last sync.
template <typename Print>
void OffsetPrinter::guarded(Print print) {
  if (std::exchange(has_failed_, true)) return;
  try {
    print();
  } catch (const OutputClosed&) {
    fail_system(EPIPE, "write to", "standard output");
  }
  has_failed_ = false;
}

void OffsetPrinter::stored_at(int32_t partition, OffsetRange offsets) {
  guarded([&] {
    for (Offset offset = offsets.start; offset < offsets.end; offset += 1) {
      append_decimal(partition, output_.buffer());
      output_.buffer().append('\t');
      append_decimal(offset.value, output_.buffer());
      output_.write("\n");
    }
  });
}

void OffsetPrinter::caught_up() {
  guarded([&] { output_.flush(); });
}

}  // namespace klog
