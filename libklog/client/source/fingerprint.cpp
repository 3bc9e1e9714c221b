#include "libklog/client/source/fingerprint.h"

#include <algorithm>

#include "libklog/format/checksum.h"

namespace klog {
namespace {

Bytes covered_head(FilePosition length, Bytes head) {
  return head.substr(0, std::min(length.value, Fingerprint::head_bytes));
}

uint16_t hash_first_line(Bytes head) {
  return static_cast<uint16_t>(xxh3(head.substr(0, head.find_first_of(Bytes("\n\r\0", 3)))));
}

}  // namespace

Fingerprint Fingerprint::of(FilePosition length, Bytes head, uint32_t tail_crc) {
  if (length == FilePosition(0)) return {};
  head = covered_head(length, head);
  return {length, xxh3(head), hash_first_line(head), tail_crc};
}

bool Fingerprint::has_head(Bytes head) const {
  return empty() || xxh3(covered_head(length, head)) == head_hash;
}

bool Fingerprint::may_begin_with(Bytes head) const {
  const bool is_shorter = std::ssize(head) < std::min(length.value, head_bytes);
  return is_shorter ? hash_first_line(head) == first_line_hash : has_head(head);
}

}  // namespace klog
