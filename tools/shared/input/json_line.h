#pragma once

#include <memory>
#include <optional>
#include <string>

#include "libklog/format/record.h"

namespace klog {

/// Looks into one line of JSON after another. What it gives out is valid until the next parse(). Bad JSON,
/// and JSON of the wrong shape, is an ErrorCode::bad_input.
class JsonLine {
 public:
  JsonLine();
  ~JsonLine();

  /// Checks all of the line.
  void parse(Bytes line);

  /// The text of the string at a JSON Pointer, or the JSON of any other value there; null for a null.
  NullableBytes field(const std::string& pointer);

  /// Reads the line as klog-read --json prints it, into `record` and `headers`. What the line leaves out
  /// stays as it is. Returns the partition, if it names one.
  std::optional<int32_t> read_record(Record& record, HeaderList& headers);

 private:
  struct Parser;  ///< Keeps simdjson's large header out of other files.
  std::unique_ptr<Parser> parser_;
};

/// Also takes a bare name for "/name".
std::string parse_json_pointer(const std::string& text);

}  // namespace klog
