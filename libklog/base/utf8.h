#pragma once

#include <iconv.h>

#include <optional>
#include <string>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/types.h"

namespace klog {

struct CodePoint {
  char32_t code;
  size_t size;
};

/// Nothing unless `bytes` begins with well-formed UTF-8.
std::optional<CodePoint> first_code_point(Bytes bytes);

/// The byte-order mark that `start` begins with, or no bytes. Nothing while further bytes could change that.
std::optional<Bytes> byte_order_mark(Bytes start);

/// How many bytes TextDecoder has turned into `decoded`, in a text that begins with `mark`.
int64_t size_before_decoding(Bytes decoded, Bytes mark);

/// Turns text as editors save it into UTF-8, a piece at a time: drops a byte-order mark, and converts UTF-16
/// or UTF-32 that has one. Text without a mark passes unchanged.
class TextDecoder {
 public:
  TextDecoder() = default;
  TextDecoder(const TextDecoder&) = delete;
  TextDecoder& operator=(const TextDecoder&) = delete;
  ~TextDecoder();

  /// Appends what `piece` completes to `out`; an empty piece marks the end of the text.
  /// Returns false at bytes that break the encoding, after appending all before them.
  [[nodiscard]] bool decode(Bytes piece, ByteBuffer& out);

  /// From now on decode() would only copy, so the caller may leave it out.
  bool passes_through() const { return decided_ && !converter_; }

  /// "UTF-16LE", for messages.
  std::string_view encoding() const { return encoding_; }

 private:
  void look_for_mark(bool at_end);
  bool convert(ByteBuffer& out);

  ByteBuffer pending_;
  bool decided_ = false;
  std::string_view encoding_ = "UTF-8";
  std::optional<iconv_t> converter_;
};

/// TextDecoder for a whole file. Broken text is an ErrorCode::bad_input.
std::string decode_text(Bytes file);

}  // namespace klog
