#pragma once

#include <optional>
#include <string>

#include "libklog/client/splitter.h"
#include "libklog/format/archives/unpacker.h"
#include "tools/shared/input/input_file.h"

namespace klog {

/// An input as its framing takes it: decompressed if it begins like an archive, and then decoded if it is
/// lines.
class UnpackingInput {
 public:
  using Result = InputFile::Result;

  UnpackingInput(const std::string& path, const Framing& framing);

  /// Appends a piece to `into`. A damaged or truncated archive, and text that breaks its encoding, are an
  /// ErrorCode::bad_input, in a call after the one that gave the text before it.
  Result read(ByteBuffer& into, const WaitLimit& limit);

  const InputFile& file() const { return file_; }

 private:
  Result read_bytes(ByteBuffer& into, const WaitLimit& limit);
  Result read_start(ByteBuffer& into, const WaitLimit& limit);
  Result read_packed(ByteBuffer& into, const WaitLimit& limit);

  InputFile file_;
  bool knows_format_;
  bool has_ended_ = false;  ///< A terminal tells of its end only once.
  std::optional<Unpacker> unpacker_;
  ByteBuffer packed_;
  Bytes unused_;  ///< The end of packed_, which the unpacker has not taken yet.
  std::optional<TextDecoder> decoder_;
  ByteBuffer undecoded_;
  bool is_bad_text_ = false;
};

}  // namespace klog
