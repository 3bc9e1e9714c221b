#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "libklog/storage/fs/file_system.h"
#include "tools/shared/output/json_writer.h"
#include "tools/shared/output/output.h"
#include "tools/shared/output/report.h"

namespace klog {

/// What files hold, printed as it comes: for each file a table, or JSON objects that name their "file" and
/// "type". Unlike a Report it keeps no rows, so its columns have fixed widths.
class Listing {
 public:
  struct Column {
    std::string_view name;
    int width = 0;  ///< Negative for text that stands to the left. With 0 it is only in JSON.
  };
  /// A kind of row. It must outlive the listing.
  struct Table {
    std::string_view type;
    std::span<const Column> columns;
  };

  explicit Listing(bool json) : json_(json) {}

  bool is_json() const { return json_; }
  Output& output() { return output_; }

  void begin_file(const Path& path);
  void add(const Table& table, std::initializer_list<Cell> row);
  /// A line for people only. It must be printable.
  void remark(std::string_view text);

  // Three stretches of a file that hold no rows.
  void add_zeros(FilePosition position, FilePosition end);
  void add_unparsed(FilePosition position, FilePosition end, const std::string& cause);
  /// It also goes to stderr, with `message`.
  void add_damage(FilePosition position, FilePosition end, const std::string& cause,
                  std::string message = "");
  bool met_damage() const { return met_damage_; }

  /// For a JSON object that is no row: add its members between these two.
  JsonWriter begin_object(std::string_view type);
  void end_object(JsonWriter& json);

 private:
  void add_stretch(std::string_view type, FilePosition position, FilePosition end, const std::string& cause);
  void append_cell(const Column& column, std::string_view text);
  void end_line();

  bool json_;
  Output output_;
  Path path_;
  std::string path_json_;
  const Table* headed_ = nullptr;  ///< The table whose heading was printed last in this file.
  bool met_damage_ = false;
};

}  // namespace klog
