#include "tools/dump/record_listing.h"

#include "libklog/base/escape.h"

namespace klog {
namespace {

constexpr std::string_view record_margin = "  | ";
constexpr std::string_view continued_margin = "\n  |     ";
constexpr size_t line_width = 80;

void append_quoted(const NullableBytes& bytes, ByteBuffer& out) {
  if (!bytes) return out.append("null");
  out.append('"');
  out.append(printable(*bytes));
  out.append('"');
}

void append_content(const Record& record, ByteBuffer& out) {
  if (record.key) {
    out.append(" key=");
    append_quoted(record.key, out);
  }
  record.headers.for_each([&](const Header& header) {
    out.append(" header:" + printable(header.key) + "=");
    append_quoted(header.value, out);
  });
  out.append(" value=");
  append_quoted(record.value, out);
}

/// Leaves out what is empty or unknown, and breaks the line where it would grow too wide.
void append_fields(const Fields& fields, ByteBuffer& out) {
  for (const auto& [name, cell] : fields) {
    if (cell.text.empty() || cell.json == "null" || cell.json == "-1") continue;
    const std::string field = fmt::format(" {}={}", name, cell.text);
    const size_t column = out.size() - (out.view().rfind('\n') + 1);
    if (column + field.size() > line_width) out.append(continued_margin);
    out.append(field);
  }
}

void write_fields(const Fields& fields, JsonWriter& json) {
  for (const auto& [name, cell] : fields) json.name(name).raw(cell.json);
}

void write_meaning(const RecordMeaning& meaning, JsonWriter& json) {
  json.name("decoded").begin_object().name("type").string(meaning.type);
  write_fields(meaning.fields, json);
  if (meaning.members) {
    json.name("members").begin_array();
    for (const Fields& member : *meaning.members) {
      write_fields(member, json.begin_object());
      json.end_object();
    }
    json.end_array();
  }
  json.end_object();
}

}  // namespace

std::optional<std::string> RecordListing::add(const Batch& batch) {
  std::optional<std::string> fault;
  const auto noting_fault = [&](auto decode) {
    try {
      return decode();
    } catch (const Error& error) {
      if (!fault) fault = error.what();
      return decltype(decode())();
    }
  };
  noting_fault([&] { decoder_.open(batch); });
  if (fault) return fault;
  for (Record record; noting_fault([&] { return decoder_.next(record); });) {
    const RecordMeaning meaning = noting_fault([&] {
      if (batch.is_control()) return meaning_of_control_record(record);
      return find_meaning_ != nullptr ? find_meaning_(record) : RecordMeaning();
    });
    dump_->is_json() ? add_json(record, meaning) : add_text(record, meaning);
  }
  return fault;
}

void RecordListing::add_json(const Record& record, const RecordMeaning& meaning) {
  JsonWriter json = dump_->begin_object("record");
  json.record_members(record);
  if (!meaning.type.empty()) write_meaning(meaning, json);
  dump_->end_object(json);
}

void RecordListing::add_text(const Record& record, const RecordMeaning& meaning) {
  if (std::exchange(time_, record.timestamp) != record.timestamp) time_text_ = format_timestamp(time_);
  ByteBuffer& out = dump_->output().buffer();
  out.append(record_margin);
  append_decimal(record.offset.value, out);
  out.append(' ');
  out.append(time_text_);
  if (meaning.type.empty()) {
    append_content(record, out);
  } else {
    out.append(' ');
    out.append(meaning.type);
    append_fields(meaning.fields, out);
    for (const Fields& member : meaning.members.value_or(std::vector<Fields>())) {
      out.append("\n  |   member");
      append_fields(member, out);
    }
  }
  dump_->output().write("\n");
}

}  // namespace klog
