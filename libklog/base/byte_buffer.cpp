#include "libklog/base/byte_buffer.h"

namespace klog {

void ByteBuffer::grow(size_t needed) {
  capacity_ = std::max({needed, capacity_ * 2, size_t{64}});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity_);  // NOLINT(*-avoid-c-arrays)
  std::copy_n(data_.get(), size_, larger.get());
  data_ = std::move(larger);
}

}  // namespace klog
