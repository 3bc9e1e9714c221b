#include "tools/shared/output/record_format.h"

#include <array>

#include "libklog/base/escape.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/output/json_writer.h"
#include "tools/shared/output/terminal.h"

namespace klog {
namespace {

int64_t size_or_minus_one(const NullableBytes& bytes) { return bytes ? std::ssize(*bytes) : -1; }

void append_json_lines(const TopicPartition& id, std::span<const Record> records, ByteBuffer& out) {
  ByteBuffer opening;
  JsonWriter(opening).begin_object().name("topic").string(id.topic).name("partition").number(id.partition);
  JsonWriter(out).record_lines(opening.view(), records);
}

}  // namespace

void RecordFormat::declare(Command& command) {
  command.option("-K,--key-delimiter", "SEP", "Print the key and SEP before each value.",
                 store(key_delimiter_, parse_separator));
  command.option("-D,--delimiter", "SEP", "End each record with SEP instead of a newline.",
                 store(delimiter_, parse_separator));
  command.flag("-0", "End each record with a zero byte.", [this] { delimiter_.assign(1, '\0'); })
      .excludes({"-D"});
  command
      .flag("--length-prefixed", "Print each value after its length: 4 bytes, big-endian, -1 for null.",
            [this] { style_ = Style::length_prefixed; })
      .excludes({"-D", "-0"});
  command
      .option("-F,--format", "FORMAT",
              "Print FORMAT for each record, with %t topic, %p partition, %o offset, %T timestamp, %k key, "
              "%s value, "
              "%K and %S their sizes, %R the value's size in binary, and %h headers.",
              [this](const std::string& format) {
                pieces_ = parse_tokens(format);
                style_ = Style::tokens;
              })
      .excludes({"-K", "-D", "-0", "--length-prefixed"});
  command.flag("--json", "Print each whole record as a line of JSON.", [this] { style_ = Style::json; })
      .excludes({"-K", "-D", "-0", "--length-prefixed", "-F", "--null"});
  command.option("--null", "TEXT", "Print TEXT for a null key or value, instead of nothing.",
                 store(null_text_));
}

std::vector<RecordFormat::Piece> RecordFormat::parse_tokens(const std::string& format) {
  constexpr std::string_view tokens = "tpoTkKsShR%";
  std::vector<Piece> pieces;
  std::string_view rest = format;
  for (size_t at = rest.find('%'); at != std::string_view::npos; at = rest.find('%')) {
    if (at + 1 == rest.size() || tokens.find(rest[at + 1]) == std::string_view::npos) {
      fail(ErrorCode::invalid_argument,
           "{} is not a token; use %t %p %o %T %k %K %s %S %h %R, or %% for a percent sign",
           quote(rest.substr(at, 2)));
    }
    pieces.push_back({unescape(rest.substr(0, at)), rest[at + 1]});
    rest.remove_prefix(at + 2);
  }
  pieces.push_back({unescape(rest)});
  return pieces;
}

void RecordFormat::append(const TopicPartition& id, std::span<const Record> records, ByteBuffer& out) const {
  if (style_ == Style::delimited && delimiter_.size() == 1 && !key_delimiter_ && null_text_.empty() &&
      !is_for_terminal_) {
    return append_plain_lines(records, out);
  }
  if (style_ == Style::json) return append_json_lines(id, records, out);
  for (const Record& record : records) append(id, record, out);
}

void RecordFormat::append_data(const NullableBytes& data, ByteBuffer& out) const {
  if (data && is_for_terminal_) return append_for_terminal(*data, out);
  out.append(data.value_or(null_text_));
}

void RecordFormat::append_binary_size(int64_t size, ByteBuffer& out) const {
  std::array<char, sizeof(int32_t)> bytes{};
  store_big_endian(bytes.data(), static_cast<int32_t>(size));
  append_data(Bytes(bytes.data(), bytes.size()), out);
}

/// The default format, which has to keep up with cat.
void RecordFormat::append_plain_lines(std::span<const Record> records, ByteBuffer& out) const {
  size_t size = records.size();
  for (const Record& record : records) size += record.value.value_or("").size();
  char* to = out.room(size);
  const char end = delimiter_.front();
  for (const Record& record : records) {
    if (record.value) to = store_bytes(to, *record.value);
    *to++ = end;
  }
  out.commit(size);
}

void RecordFormat::append_key_and_value(const Record& record, ByteBuffer& out) const {
  if (key_delimiter_) {
    append_data(record.key, out);
    out.append(*key_delimiter_);
  }
  append_data(record.value, out);
}

void RecordFormat::append(const TopicPartition& id, const Record& record, ByteBuffer& out) const {
  if (style_ == Style::delimited) {
    append_key_and_value(record, out);
    return out.append(delimiter_);
  }
  if (style_ == Style::length_prefixed) return append_length_prefixed(record, out);
  if (style_ == Style::json) return append_json_lines(id, {&record, 1}, out);
  for (const Piece& piece : pieces_) {
    out.append(piece.text);
    append_field(piece.token, id, record, out);
  }
}

void RecordFormat::append_length_prefixed(const Record& record, ByteBuffer& out) const {
  if (!record.value && !key_delimiter_ && null_text_.empty()) return append_binary_size(-1, out);
  int64_t size = std::ssize(record.value.value_or(null_text_));
  if (key_delimiter_) size += std::ssize(record.key.value_or(null_text_)) + std::ssize(*key_delimiter_);
  append_binary_size(size, out);
  append_key_and_value(record, out);
}

void RecordFormat::append_field(char token, const TopicPartition& id, const Record& record,
                                ByteBuffer& out) const {
  switch (token) {
    case 't': return append_data(id.topic, out);
    case 'p': return append_decimal(id.partition, out);
    case 'o': return append_decimal(record.offset.value, out);
    case 'T': return append_decimal(epoch_ms(record.timestamp), out);
    case 'k': return append_data(record.key, out);
    case 'K': return append_decimal(size_or_minus_one(record.key), out);
    case 's': return append_data(record.value, out);
    case 'S': return append_decimal(size_or_minus_one(record.value), out);
    case 'R': return append_binary_size(size_or_minus_one(record.value), out);
    case 'h': return append_headers(record.headers, out);
    case '%': return out.append('%');
    default: return;
  }
}

void RecordFormat::append_headers(const Headers& headers, ByteBuffer& out) const {
  bool is_first = true;
  headers.for_each([&](const Header& header) {
    if (!std::exchange(is_first, false)) out.append(',');
    append_data(header.key, out);
    out.append('=');
    append_data(header.value, out);
  });
}

}  // namespace klog
