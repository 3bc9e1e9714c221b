#pragma once

#include <optional>
#include <string>

#include "libklog/client/producer.h"
#include "libklog/client/splitter.h"
#include "libklog/format/record.h"
#include "tools/shared/cli/command.h"
#include "tools/shared/input/json_line.h"

namespace klog {

/// How an input becomes records. Without any option, each line is a value.
class RecordParser {
 public:
  /// Adds the options for framing, keys, headers and timestamps.
  void declare(Command& command);

  const Framing& framing() const { return framing_; }
  /// An item larger than this cannot give a record of at most `max_record_bytes`.
  size_t max_item_bytes(size_t max_record_bytes) const;

  /// Whether each item is a value and no more, so that records differ from model() only in that.
  bool is_plain() const { return !looks_inside(); }
  Record model(Timestamp now) const {
    return {.timestamp = timestamp_.value_or(now), .key = key_, .headers = headers_.view()};
  }

  /// Sends what one item holds, which may be nothing. A bad item is an ErrorCode::bad_input or
  /// ErrorCode::too_large.
  void send(const NullableBytes& item, Timestamp now, Producer& producer) {
    Record record = model(now);
    if (item) record.value.emplace(*item);
    looks_inside() ? parse_and_send(record, producer) : producer.send(record);
  }

 private:
  bool is_json() const { return json_ || key_field_ || time_field_; }
  bool looks_inside() const {
    return key_delimiter_ || tombstones_ || is_json() || framing_.kind == Framing::Kind::batches;
  }

  void declare_framing(Command& command);
  void parse_and_send(Record& record, Producer& producer);
  bool is_empty_line(Bytes item) const;
  void split_key(Record& record) const;
  void take_fields(Record& record);
  std::optional<int32_t> take_json_record(Record& record);

  Framing framing_;
  std::optional<std::string> key_;
  std::optional<Timestamp> timestamp_;
  HeaderList headers_;

  std::optional<std::string> key_delimiter_;
  std::optional<JsonPointer> key_field_;
  std::optional<JsonPointer> time_field_;
  bool tombstones_ = false;
  bool json_ = false;
  bool keep_partition_ = false;

  JsonLine json_line_;
  HeaderList json_headers_;
};

}  // namespace klog
