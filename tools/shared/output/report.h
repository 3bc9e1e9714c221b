#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <vector>

#include "libklog/base/timestamp.h"
#include "libklog/base/types.h"
#include "tools/shared/output/output.h"

namespace klog {

/// One value of a report, in both of its forms. The constructors convert, so that a row reads as a list of
/// values.
// NOLINTBEGIN(google-explicit-constructor)
struct Cell {
  std::string text = "-";
  std::string json = "null";
  bool is_number = false;

  Cell() = default;
  Cell(std::string_view string);
  Cell(const std::string& string) : Cell(std::string_view(string)) {}
  Cell(const char* string) : Cell(std::string_view(string)) {}
  Cell(bool truth) : text(truth ? "yes" : "no"), json(truth ? "true" : "false") {}
  Cell(std::integral auto number) : text(fmt::to_string(number)), json(text), is_number(true) {}
  template <typename Kind, typename Integer>
  Cell(Ordinal<Kind, Integer> ordinal) : Cell(ordinal.value) {}
  /// RFC 3339 for people, epoch milliseconds in JSON.
  Cell(Timestamp time) : text(format_timestamp(time)), json(fmt::to_string(epoch_ms(time))) {}
  Cell(const std::vector<int32_t>& numbers);
  template <typename Value>
  Cell(const std::optional<Value>& value) : Cell(value ? Cell(*value) : Cell()) {}

  /// "1.5 MiB" for people, bytes in JSON.
  static Cell size(int64_t bytes);
  static Cell of(std::string text, std::string json);
};
// NOLINTEND(google-explicit-constructor)

/// "LAST-OFFSET" for "last_offset".
std::string heading_of(std::string_view name);
/// Bold, if stdout is a terminal that wants colour.
std::string emphasized(const std::string& text);

/// Rows of values: a table for people, or one JSON object a line. Where a terminal is too narrow, each row
/// goes on in a line below.
class Report {
 public:
  struct Column {
    std::string_view name;
    bool in_table = true;
  };

  Report(Output& output, std::vector<Column> columns, bool json);

  void add(const std::vector<Cell>& row);
  /// Prints the table, if there are rows, and flushes. Rows added afterwards begin a new one.
  void finish();

 private:
  Output& output_;
  std::vector<Column> columns_;
  bool json_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace klog
