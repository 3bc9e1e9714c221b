#include "tools/group/offsets_csv.h"

#include <array>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/format/file_names.h"
#include "tools/shared/input/input_file.h"

namespace klog {
namespace {

constexpr size_t max_file_bytes = 64 * mib;
constexpr std::array<std::string_view, 3> column_names{"topic", "partition", "offset"};

using Cells = std::vector<std::string>;

/// Cuts text into rows of cells.
class CsvRows {
 public:
  explicit CsvRows(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  /// Where the next row begins.
  int64_t line() const { return line_; }

  /// Without the empty cells at its end.
  Cells next() {
    Cells cells(1);
    bool is_quoted = false;
    while (!rest_.empty()) {
      if (take_prefix(rest_, "\r\n") || take_prefix(rest_, "\n") || take_prefix(rest_, "\r")) {
        ++line_;
        if (!is_quoted) break;
        cells.back() += '\n';
      } else if (take_prefix(rest_, "\"")) {
        is_quoted = !is_quoted;
      } else {
        if (!is_quoted && is_separator(rest_.front())) {
          cells.emplace_back();
        } else {
          cells.back() += rest_.front();
        }
        rest_.remove_prefix(1);
      }
    }
    if (is_quoted) fail(ErrorCode::bad_input, "a quote is not closed");
    for (std::string& cell : cells) cell = std::string(trim(cell));
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
  }

 private:
  /// The first that occurs is the file's.
  bool is_separator(char letter) {
    if (separator_ == 0 && (letter == ',' || letter == ';' || letter == '\t' || letter == '|'))
      separator_ = letter;
    return separator_ != 0 && letter == separator_;
  }

  std::string_view rest_;
  int64_t line_ = 1;
  char separator_ = 0;
};

struct Columns {
  std::array<size_t, 3> places{0, 1, 2};
  size_t count = 3;
};

/// Nothing unless `cells` are a header: no number, and at least one of our names.
std::optional<Columns> columns_in(const Cells& cells) {
  if (std::ranges::any_of(cells, [](const std::string& cell) { return parse_real(cell).has_value(); }))
    return std::nullopt;
  Columns named{.count = cells.size()};
  size_t found = 0;
  for (size_t i = 0; i < column_names.size(); ++i) {
    named.places[i] = std::ranges::find(cells, column_names[i], to_lower) - cells.begin();
    if (named.places[i] < cells.size()) ++found;
  }
  if (found == 0) return std::nullopt;
  return found == column_names.size() ? named : Columns();
}

template <typename Integer>
Integer parse_cell(std::string_view name, std::string_view cell) {
  // A spreadsheet may show decimals. It may also have rounded to 1.2E+11, which cannot be undone.
  const size_t point = cell.find_first_of(".,");
  const bool is_whole =
      point != std::string_view::npos && (cell.substr(point + 1) == "0" || cell.substr(point + 1) == "00");
  const auto number = parse_integer<Integer>(is_whole ? cell.substr(0, point) : cell);
  if (!number || *number < 0)
    fail(ErrorCode::bad_input, "the {} {} is not a whole number from 0 up", name, quote(cell));
  return *number;
}

OffsetsCsvRow parse_row(const Cells& cells, const Columns& columns, std::string place) {
  if (cells.size() > columns.count || cells.size() <= std::ranges::max(columns.places)) {
    fail(ErrorCode::bad_input, "it has {} where topic, partition and offset are expected",
         count_of(std::ssize(cells), "field"));
  }
  const auto [topic, partition, offset] = columns.places;
  if (!is_topic_name(cells[topic])) fail(ErrorCode::bad_input, "{} is not a topic name", quote(cells[topic]));
  return {{cells[topic], parse_cell<int32_t>("partition", cells[partition])},
          Offset(parse_cell<int64_t>("offset", cells[offset])),
          std::move(place)};
}

ByteBuffer read_text(const std::string& path, const std::string& name) {
  InputFile input(path, /*is_text=*/true);
  ByteBuffer text;
  while (input.read(text, {}) != InputFile::Result::ended) {
    if (text.size() > max_file_bytes)
      fail(ErrorCode::too_large, "{} is larger than the limit of {}", name, format_size(max_file_bytes));
  }
  return text;
}

}  // namespace

std::string offsets_csv_line(const TopicPartition& id, Offset offset) {
  return fmt::format("{},{},{}\n", printable(id.topic), id.partition, offset);
}

std::vector<OffsetsCsvRow> read_offsets_csv(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const ByteBuffer text = read_text(path, name);
  std::vector<OffsetsCsvRow> rows;
  std::optional<Columns> header;
  for (CsvRows csv(text.view()); !csv.at_end();) {
    const std::string place = fmt::format("{}, line {}", name, csv.line());
    try {
      const Cells cells = csv.next();
      if (cells.empty() || cells == Cells{"sep="}) continue;
      const bool may_be_header = rows.empty() && !header;
      if (may_be_header) header = columns_in(cells);
      if (!may_be_header || !header) rows.push_back(parse_row(cells, header.value_or(Columns()), place));
    } catch (const Error& error) {
      throw error.within(place);
    }
  }
  if (rows.empty()) fail(ErrorCode::bad_input, "{} holds no offsets", name);
  return rows;
}

}  // namespace klog
