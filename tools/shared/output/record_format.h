#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "libklog/base/byte_buffer.h"
#include "libklog/format/record.h"
#include "tools/shared/cli/command.h"

namespace klog {

/// How a record becomes bytes of output.
class RecordFormat {
 public:
  /// Adds -K, -D, -0, --length-prefixed, -F, --json and --null.
  void declare(Command& command);

  /// From now on, control characters in records become escapes. Those of the options, such as the colours in
  /// a format, stay.
  void escape_for_terminal() { is_for_terminal_ = true; }

  void append(const TopicPartition& id, std::span<const Record> records, ByteBuffer& out) const;
  void append(const TopicPartition& id, const Record& record, ByteBuffer& out) const;

 private:
  enum class Style { delimited, length_prefixed, json, tokens };

  /// Text, then the field that a token names; 0 for none.
  struct Piece {
    std::string text;
    char token = 0;
  };

  static std::vector<Piece> parse_tokens(const std::string& format);

  void append_data(const NullableBytes& data, ByteBuffer& out) const;
  void append_binary_size(int64_t size, ByteBuffer& out) const;
  void append_plain_lines(std::span<const Record> records, ByteBuffer& out) const;
  void append_key_and_value(const Record& record, ByteBuffer& out) const;
  void append_length_prefixed(const Record& record, ByteBuffer& out) const;
  void append_field(char token, const TopicPartition& id, const Record& record, ByteBuffer& out) const;
  void append_headers(const Headers& headers, ByteBuffer& out) const;

  Style style_ = Style::delimited;
  std::string delimiter_ = "\n";
  std::optional<std::string> key_delimiter_;
  std::string null_text_;
  bool is_for_terminal_ = false;
  std::vector<Piece> pieces_;
};

}  // namespace klog
