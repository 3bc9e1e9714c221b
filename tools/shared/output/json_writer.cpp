#include "tools/shared/output/json_writer.h"

#include <charconv>

#include "libklog/base/base64.h"
#include "libklog/base/escape.h"
#include "libklog/base/utf8.h"

namespace klog {
namespace {

bool is_plain(char byte) {
  const auto code = static_cast<uint8_t>(byte);
  return code >= 0x20 && code < 0x7f && byte != '"' && byte != '\\';
}

size_t count_plain(Bytes text) {
  constexpr size_t block = 16;
  size_t count = 0;
  for (; count + block <= text.size(); count += block) {
    // Without an early exit, the compiler turns this into a few vector instructions.
    uint8_t special = 0;
    for (size_t i = 0; i < block; ++i) special |= static_cast<uint8_t>(is_plain(text[count + i]) ? 0 : 1);
    if (special != 0) break;
  }
  while (count < text.size() && is_plain(text[count])) ++count;
  return count;
}

void append_special(CodePoint point, Bytes encoded, ByteBuffer& out) {
  switch (point.code) {
    case '"': return out.append("\\\"");
    case '\\': return out.append("\\\\");
    case '\n': return out.append("\\n");
    case '\r': return out.append("\\r");
    case '\t': return out.append("\\t");
    default:
      return point.code < 0xa0 ? out.append(fmt::format("\\u{:04x}", uint32_t{point.code}))
                               : out.append(encoded);
  }
}

}  // namespace

void append_decimal(int64_t number, ByteBuffer& out) {
  constexpr size_t max_digits = 20;
  char* start = out.room(max_digits);
  out.commit(std::to_chars(start, start + max_digits, number).ptr - start);
}

void JsonWriter::separate() {
  if (std::exchange(needs_comma_, true)) out_.append(',');
}

JsonWriter& JsonWriter::open(char bracket) {
  separate();
  out_.append(bracket);
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  out_.append(bracket);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::name(std::string_view text) {
  open('"');
  out_.append(text);
  out_.append("\":");
  return *this;
}

JsonWriter& JsonWriter::number(int64_t value) {
  separate();
  append_decimal(value, out_);
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  out_.append(json);
  return *this;
}

bool JsonWriter::try_string(Bytes text) {
  const size_t start = out_.size();
  out_.append('"');
  while (true) {
    const size_t plain = count_plain(text);
    out_.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) break;
    const auto point = first_code_point(text);
    if (!point) {
      out_.resize(start);
      return false;
    }
    append_special(*point, text.substr(0, point->size), out_);
    text.remove_prefix(point->size);
  }
  out_.append('"');
  return true;
}

JsonWriter& JsonWriter::string(Bytes text) {
  separate();
  if (!try_string(text)) std::ignore = try_string(printable(text));
  return *this;
}

JsonWriter& JsonWriter::bytes_member(std::string_view member, const NullableBytes& bytes) {
  name(member);
  if (!bytes) return null();
  needs_comma_ = true;
  if (try_string(*bytes)) return *this;
  out_.resize(out_.size() - 2);  // Back into the name.
  out_.append(R"(_base64":")");
  append_base64(*bytes, out_);
  out_.append('"');
  return *this;
}

JsonWriter& JsonWriter::record_members(const Record& record) {
  name("offset").number(record.offset.value).name("timestamp").number(epoch_ms(record.timestamp));
  bytes_member("key", record.key).bytes_member("value", record.value).name("headers").begin_array();
  record.headers.for_each([&](const Header& header) {
    begin_object().bytes_member("key", header.key).bytes_member("value", header.value).end_object();
  });
  return end_array();
}

}  // namespace klog
