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

constexpr size_t block_bytes = 16;

/// Returns whether the block is plain. The compiler's vectors become SSE2 or NEON.
bool copy_block(const char* from, char* to) {
  using Block [[gnu::vector_size(block_bytes)]] = int8_t;
  Block block{};
  std::memcpy(&block, from, block_bytes);
  std::memcpy(to, &block, block_bytes);
  // As they are signed, the bytes beyond ASCII count as small.
  const Block special = (block < 0x20) | (block == 0x7f) | (block == '"') | (block == '\\');
  using Halves [[gnu::vector_size(block_bytes)]] = uint64_t;
  const auto halves = reinterpret_cast<Halves>(special);
  return (halves[0] | halves[1]) == 0;
}

/// Copies the plain bytes that `text` begins with, and returns how many. `to` has room for all of `text`.
size_t copy_plain(Bytes text, char* to) {
  size_t count = 0;
  if (text.size() >= block_bytes) {
    const size_t last = text.size() - block_bytes;  // This block may overlap the one before it.
    while (count < last && copy_block(&text[count], to + count)) count += block_bytes;
    if (count >= last && copy_block(&text[last], to + last)) return text.size();
  }
  for (; count < text.size() && is_plain(text[count]); ++count) to[count] = text[count];
  return count;
}

constexpr size_t max_digits = 20;

/// For a null, or for ASCII without control characters, which at most doubles. Returns null for any other.
char* store_simple_string(char* to, const NullableBytes& bytes) {
  if (!bytes) return store_bytes(to, "null");
  *to++ = '"';
  for (Bytes text = *bytes;; text.remove_prefix(1)) {
    const size_t plain = copy_plain(text, to);
    to += plain;
    text.remove_prefix(plain);
    if (text.empty()) return store_bytes(to, "\"");
    if (text.front() != '"' && text.front() != '\\') return nullptr;
    *to++ = '\\';
    *to++ = text.front();
  }
}

/// A shortcut for the line of the usual record, several times as fast as a JsonWriter, as it makes room only
/// once. Returns false, and adds nothing, for any other record.
[[gnu::flatten]] bool try_simple_line(Bytes opening, Bytes timestamp, const Record& record, ByteBuffer& out) {
  constexpr size_t room_for_names = 128;
  constexpr size_t max_text_bytes = 64 * 1024;
  const size_t text_bytes = record.key.value_or("").size() + record.value.value_or("").size();
  if (record.headers.count > 0 || text_bytes > max_text_bytes) return false;

  char* const start = out.room(opening.size() + room_for_names + 2 * max_digits + 2 * text_bytes);
  char* to = store_bytes(store_bytes(start, opening), R"(,"offset":)");
  to = std::to_chars(to, to + max_digits, record.offset.value).ptr;
  to = store_bytes(store_bytes(to, R"(,"timestamp":)"), timestamp);
  to = store_simple_string(store_bytes(to, R"(,"key":)"), record.key);
  if (to != nullptr) to = store_simple_string(store_bytes(to, R"(,"value":)"), record.value);
  if (to == nullptr) return false;
  out.commit(store_bytes(to, ",\"headers\":[]}\n") - start);
  return true;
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
    const size_t plain = copy_plain(text, out_.room(text.size()));
    out_.commit(plain);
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

void JsonWriter::record_lines(Bytes opening, std::span<const Record> records) {
  // Neighbours mostly share their timestamp, and its digits take as long as the rest of a short line.
  Timestamp timestamp;
  ByteBuffer digits;
  for (const Record& record : records) {
    if (digits.empty() || record.timestamp != timestamp) {
      timestamp = record.timestamp;
      digits.clear();
      append_decimal(epoch_ms(timestamp), digits);
    }
    if (try_simple_line(opening, digits.view(), record, out_)) continue;
    out_.append(opening);
    needs_comma_ = true;
    record_members(record).end_object();
    out_.append('\n');
  }
}

}  // namespace klog
