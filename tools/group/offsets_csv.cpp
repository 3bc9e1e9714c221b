#include "tools/group/offsets_csv.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/near_miss.h"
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
  CsvRows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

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
      } else if (is_quoted && take_prefix(rest_, "\"\"")) {
        cells.back() += '"';
      } else if (take_prefix(rest_, "\"")) {
        is_quoted = !is_quoted;
      } else {
        if (!is_quoted && rest_.front() == separator_) {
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
  std::string_view rest_;
  char separator_;
  int64_t line_ = 1;
};

/// The possible separators, in the order in which they first occur.
std::string separators_in(std::string_view text) {
  std::string separators = ",;\t|";
  std::ranges::sort(separators, {}, [&](char separator) { return text.find(separator); });
  return separators;
}

struct Columns {
  std::array<size_t, 3> places{0, 1, 2};
  size_t count = 3;
  std::optional<size_t> group = {};
};

/// The columns of a file whose first row does not name them.
Columns columns_like(const Cells& first) { return first.size() == 4 ? Columns{{1, 2, 3}, 4, 0} : Columns(); }

/// The column that is called "group", or else one such as "Consumer Group" or "group_id".
std::optional<size_t> group_column_in(const Cells& header) {
  auto found = std::ranges::find(header, "group", to_lower);
  if (found == header.end()) {
    found = std::ranges::find_if(
        header, [](const std::string& cell) { return to_lower(cell).find("group") != std::string::npos; });
  }
  return found == header.end() ? std::nullopt : std::optional<size_t>(found - header.begin());
}

/// Nothing unless `cells` are a header: no number, and at least one of our names.
std::optional<Columns> columns_in(const Cells& cells) {
  if (std::ranges::any_of(cells, [](const std::string& cell) { return parse_real(cell).has_value(); }))
    return std::nullopt;
  Columns named{.count = cells.size(), .group = group_column_in(cells)};
  size_t found = 0;
  for (size_t i = 0; i < column_names.size(); ++i) {
    named.places[i] = std::ranges::find(cells, column_names[i], to_lower) - cells.begin();
    if (named.places[i] < cells.size()) ++found;
  }
  if (found == 0) return std::nullopt;
  if (found == column_names.size()) return named;
  return named.group == 0U ? columns_like(cells) : Columns();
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
    fail(ErrorCode::bad_input, "it has {} where {}topic, partition and offset are expected",
         count_of(std::ssize(cells), "field"), columns.group ? "group, " : "");
  }
  const auto [topic, partition, offset] = columns.places;
  if (!is_topic_name(cells[topic])) fail(ErrorCode::bad_input, "{} is not a topic name", quote(cells[topic]));
  return {{cells[topic], parse_cell<int32_t>("partition", cells[partition])},
          Offset(parse_cell<int64_t>("offset", cells[offset])),
          std::move(place)};
}

/// What a file holds if it is cut at one separator.
struct Reading {
  std::vector<OffsetsCsvRow> rows;
  std::set<std::string> other_groups;
  int64_t good_rows = -1;  ///< Before the error, with the header.
  std::optional<Error> error;
};

Reading read_rows(CsvRows csv, const std::string& name, std::string_view group) {
  Reading reading;
  std::optional<Columns> columns;
  for (reading.good_rows = 0; !csv.at_end();) {
    const std::string place = fmt::format("{}, line {}", name, csv.line());
    try {
      const Cells cells = csv.next();
      if (cells.empty() || cells == Cells{"sep="}) continue;
      const bool is_header = !columns && (columns = columns_in(cells)).has_value();
      if (!columns) columns = columns_like(cells);
      if (!is_header) {
        OffsetsCsvRow row = parse_row(cells, *columns, place);
        const std::string owner =
            columns->group && *columns->group < cells.size() ? cells[*columns->group] : "";
        if (!columns->group || owner == group) {
          reading.rows.push_back(std::move(row));
        } else {
          reading.other_groups.insert(owner);
        }
      }
      ++reading.good_rows;
    } catch (const Error& error) {
      reading.error = error.within(place);
      break;
    }
  }
  return reading;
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

std::vector<OffsetsCsvRow> read_offsets_csv(const std::string& path, const std::string& group) {
  const std::string name = path == "-" ? "standard input" : path;
  const ByteBuffer text = read_text(path, name);
  // A group's name may hold any of the separators without quotes. The file's is the one that gets furthest.
  Reading best;
  for (const char separator : separators_in(text.view())) {
    Reading reading = read_rows(CsvRows(text.view(), separator), name, trim(group));
    if (reading.good_rows > best.good_rows || !reading.error) best = std::move(reading);
    if (!best.error) break;
  }
  if (best.error) throw Error(*best.error);
  if (best.rows.empty() && !best.other_groups.empty()) {
    const std::vector<std::string> others(best.other_groups.begin(), best.other_groups.end());
    const auto guess = near_miss(group, others);
    fail(ErrorCode::bad_input, "{} holds no offsets of the group {}; the {} in its group column is {}", name,
         quote(group), guess ? "nearest" : "first", quote(guess.value_or(others.front())));
  }
  if (best.rows.empty()) fail(ErrorCode::bad_input, "{} holds no offsets", name);
  return std::move(best.rows);
}

}  // namespace klog
