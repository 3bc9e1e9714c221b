#include "tools/shared/input/record_parser.h"

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/input/json_record.h"

namespace klog {
namespace {

using Kind = Framing::Kind;

Timestamp parse_record_time(const std::string& text) {
  const Timestamp time = parse_time(text);
  if (time < Timestamp())
    fail(ErrorCode::invalid_argument, "{} is before 1970, which Kafka cannot store", quote(text));
  return time;
}

}  // namespace

void RecordParser::declare(Command& command) {
  command.option("-K,--key-delimiter", "SEP", "The key is what stands before the first SEP.",
                 store(key_delimiter_, parse_separator));
  command.option("-k,--key", "KEY", "One key for all records.", store(key_)).excludes({"-K"});
  command
      .option("--key-field", "POINTER", "Lines are JSON, with the key in this field, such as /user/id.",
              store(key_field_, parse_json_pointer))
      .excludes({"-K", "-k"});
  command.option("--time-field", "POINTER", "Lines are JSON, with the timestamp in this field.",
                 store(time_field_, parse_json_pointer));
  command
      .option("--timestamp", "TIME", "The timestamp of all records. Default: now.",
              store(timestamp_, parse_record_time))
      .excludes({"--time-field"});
  command.flag("-Z,--tombstones", "Store an empty value as null, which deletes its key at compaction.",
               tombstones_);
  command
      .option("-H,--header", "NAME=VALUE", "Add a header to all records. Repeatable.",
              [this](const std::string& assignment) {
                const auto [name, value] = parse_assignment(assignment);
                headers_.add({name, value});
              })
      .repeatable();
  declare_framing(command);
}

void RecordParser::declare_framing(Command& command) {
  const auto delimit = [this](std::string delimiter) { framing_ = {Kind::delimited, std::move(delimiter)}; };
  command.option("-D,--delimiter", "SEP", "Split on exactly these bytes, and change nothing else.",
                 [delimit](const std::string& text) { delimit(parse_separator(text)); });
  command.flag("-0", "Split on zero bytes.", [delimit] { delimit({'\0'}); }).excludes({"-D"});
  command.flag("--whole", "Each file is one record.", [this] { framing_.kind = Kind::whole; })
      .excludes({"-D", "-0"});
  command
      .flag("--length-prefixed", "Each value follows its length: 4 bytes, big-endian, -1 for null.",
            [this] { framing_.kind = Kind::length_prefixed; })
      .excludes({"-D", "-0", "--whole"});
  command
      .flag("--json", "The input is what klog-read --json, kcat -J or rpk topic consume prints.",
            [this] { json_ = framing_.joins_json_objects = true; })
      .excludes({"-K", "--key-field", "--time-field"});
  command
      .flag("--keep-partition", "With --json, put each record in the partition that it names.",
            keep_partition_)
      .needs({"--json"});
  command
      .flag("--raw", "The input is record batches, as klog-read --raw prints them.",
            [this] { framing_.kind = Kind::batches; })
      .excludes({"-K", "-k", "--key-field", "--time-field", "--timestamp", "-Z", "-H", "-D", "-0", "--whole",
                 "--length-prefixed", "--json"});
}

size_t RecordParser::max_item_bytes(size_t max_record_bytes) const {
  constexpr size_t longest_json_escape = 6;
  if (framing_.kind == Kind::batches) return max_batch_bytes;  // A large one is taken apart.
  return json_ ? longest_json_escape * max_record_bytes + 4 * kib : max_record_bytes;
}

void RecordParser::parse_and_send(Record& record, Producer& producer) {
  const Bytes item = record.value.value_or("");
  if (framing_.kind == Kind::batches) {
    if (const BatchCheck check = check_batch(item); check != BatchCheck::good)
      fail(ErrorCode::bad_input, "{}", describe(check));
    return producer.send(Batch(item));
  }
  if (is_empty_line(item)) return;

  if (key_delimiter_) split_key(record);
  if (key_field_ || time_field_) take_fields(record);
  const auto partition = json_ ? take_json_record(record) : std::nullopt;
  if (tombstones_ && record.value == "") record.value.reset();
  if (!keep_partition_) return producer.send(record);
  if (!partition) fail(ErrorCode::bad_input, "it names no partition");
  producer.send_to(*partition, record);
}

/// Blanks alone make a record only if the key's delimiter is among them.
bool RecordParser::is_empty_line(Bytes item) const {
  if (!trim(item).empty()) return false;
  return key_delimiter_ ? find_delimiter(item, *key_delimiter_) == Bytes::npos : is_json();
}

void RecordParser::split_key(Record& record) const {
  const Bytes item = *record.value;
  const size_t at = find_delimiter(item, *key_delimiter_);
  if (at == Bytes::npos)
    fail(ErrorCode::bad_input, "it has no key, as it lacks the delimiter {}", quote(*key_delimiter_));
  record.key = item.substr(0, at);
  record.value = item.substr(at + key_delimiter_->size());
}

void RecordParser::take_fields(Record& record) {
  json_line_.parse(*record.value);
  const auto needed = [&](const JsonPointer& pointer) {
    const NullableBytes text = json_line_.field(pointer);
    if (!text) fail(ErrorCode::bad_input, "its field {} is null", pointer.text);
    return *text;
  };
  if (key_field_) record.key = needed(*key_field_);
  if (time_field_) record.timestamp = parse_time_field(needed(*time_field_));
}

std::optional<int32_t> RecordParser::take_json_record(Record& record) {
  json_line_.parse(*std::exchange(record.value, std::nullopt));
  json_headers_.clear();
  const auto partition = read_json_record(json_line_, record, json_headers_);
  headers_.view().for_each([&](const Header& header) { json_headers_.add(header); });
  record.headers = json_headers_.view();
  if (key_) record.key = *key_;
  if (timestamp_) record.timestamp = *timestamp_;
  return partition;
}

}  // namespace klog
