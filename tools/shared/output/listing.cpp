#include "tools/shared/output/listing.h"

#include <algorithm>
#include <cstdlib>

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "tools/shared/cli/messages.h"

namespace klog {

void Listing::begin_file(const Path& path) {
  if (!path_.empty()) remark("");
  path_ = path;
  const Cell name(path.native());
  path_json_ = name.json;
  headed_ = nullptr;
  remark(emphasized(name.text + ":"));
}

void Listing::add(const Table& table, std::initializer_list<Cell> row) {
  const Cell* cell = row.begin();
  if (json_) {
    JsonWriter json = begin_object(table.type);
    for (const Column& column : table.columns) json.name(column.name).raw(cell++->json);
    return end_object(json);
  }
  if (std::exchange(headed_, &table) != &table) {
    for (const Column& column : table.columns) append_cell(column, heading_of(column.name));
    end_line();
  }
  for (const Column& column : table.columns) append_cell(column, cell++->text);
  end_line();
}

void Listing::append_cell(const Column& column, std::string_view text) {
  if (column.width == 0) return;
  ByteBuffer& out = output_.buffer();
  const size_t width = std::max<size_t>(std::abs(column.width), text.size());
  char* field = out.room(width + 1);
  std::fill_n(field, width + 1, ' ');
  std::ranges::copy(text, field + (column.width > 0 ? width - text.size() : 0));
  out.commit(width + 1);
}

void Listing::end_line() {
  ByteBuffer& out = output_.buffer();
  out.resize(out.view().find_last_not_of(' ') + 1);
  output_.write("\n");
}

void Listing::remark(std::string_view text) {
  if (json_) return;
  output_.buffer().append(text);
  output_.write("\n");
}

void Listing::add_stretch(std::string_view type, FilePosition position, FilePosition end,
                          const std::string& cause) {
  if (!json_) {
    return remark(fmt::format("({}: {} at byte {}{}{})", type, count_of(end - position, "byte"), position,
                              cause.empty() ? "" : ": ", printable(cause)));
  }
  JsonWriter json = begin_object(type);
  json.name("position").number(position.value).name("bytes").number(end - position);
  if (!cause.empty()) json.name("cause").string(cause);
  end_object(json);
}

void Listing::add_zeros(FilePosition position, FilePosition end) {
  if (position < end) add_stretch("zeros", position, end, "");
}

void Listing::add_unparsed(FilePosition position, FilePosition end, const std::string& cause) {
  add_stretch("unparsed", position, end, cause);
}

void Listing::add_damage(FilePosition position, FilePosition end, const std::string& cause,
                         std::string message) {
  met_damage_ = true;
  add_stretch("damage", position, end, cause);
  output_.flush();  // That keeps the message in its place among the rows.
  warn(message.empty() ? fmt::format("{} at byte {}: {}", path_, position, cause) : std::move(message));
}

JsonWriter Listing::begin_object(std::string_view type) {
  JsonWriter json(output_.buffer());
  json.begin_object().name("file").raw(path_json_).name("type").string(type);
  return json;
}

void Listing::end_object(JsonWriter& json) {
  json.end_object();
  output_.write("\n");
}

}  // namespace klog
