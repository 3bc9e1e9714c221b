#pragma once

#include <memory>
#include <span>

#include "libklog/base/types.h"

// Each compression library behind one interface. Only unpacker.cpp uses it.

namespace klog {

class MemberDecoder {
 public:
  virtual ~MemberDecoder() = default;

  struct Step {
    size_t written;
    bool ends_member;  ///< The next call begins another member.
  };

  /// Takes bytes off the front of `input`, but none beyond the member's end. Bad data is an
  /// ErrorCode::damaged.
  virtual Step decode(Bytes& input, std::span<char> into) = 0;
};

std::unique_ptr<MemberDecoder> make_gzip_decoder();
std::unique_ptr<MemberDecoder> make_zstd_decoder(int64_t max_window_bytes);
std::unique_ptr<MemberDecoder> make_xz_decoder(int64_t max_window_bytes);
std::unique_ptr<MemberDecoder> make_bzip2_decoder();

}  // namespace klog
