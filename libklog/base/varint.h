#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

// Kafka's variable-length integers: seven bits a byte, lowest first. Signed ones are zigzag-coded.

namespace klog {

constexpr size_t max_varint_bytes = 10;

constexpr uint64_t zigzag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}

constexpr int64_t unzigzag(uint64_t bits) { return static_cast<int64_t>((bits >> 1) ^ (0 - (bits & 1))); }

constexpr size_t varint_size(int64_t value) {
  const uint64_t bits = zigzag(value);
  if (bits < 0x4000) return bits < 0x80 ? 1 : 2;  // The usual sizes, without the slow bit scan.
  return (std::bit_width(bits) + 6) / 7;
}

/// Returns the byte after the last one written.
inline char* store_unsigned_varint(char* to, uint64_t bits) {
  for (; bits >= 0x80; bits >>= 7) *to++ = static_cast<char>(bits | 0x80);
  *to++ = static_cast<char>(bits);
  return to;
}

inline char* store_varint(char* to, int64_t value) { return store_unsigned_varint(to, zigzag(value)); }

}  // namespace klog
