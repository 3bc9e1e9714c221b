#include "libklog/client/source/rotated_names.h"

#include <algorithm>
#include <array>

#include "libklog/base/text.h"

namespace klog {
namespace {

constexpr std::array<std::string_view, 5> readable_endings{".gz", ".xz", ".zst", ".zstd", ".bz2"};
constexpr std::array<std::string_view, 7> unreadable_endings{".lz4", ".lzo", ".lz", ".lzma",
                                                             ".zip", ".7z",  ".Z"};
constexpr std::array<std::string_view, 19> calendar_names{
    "january",   "february",  "march",   "april",    "may",      "june",   "july",
    "august",    "september", "october", "november", "december", "monday", "tuesday",
    "wednesday", "thursday",  "friday",  "saturday", "sunday"};
constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view hexadecimal_digits = "0123456789abcdefABCDEF";
constexpr std::string_view uuid_pattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
/// A number as long as 202601 is a date or an id, and not a count of rotations.
constexpr size_t digits_of_a_month = 6;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }
bool are_one_word(char left, char right) {
  return (is_digit(left) && is_digit(right)) || (is_letter(left) && is_letter(right));
}

Path without_packing(const Path& name) { return packing_of(name) == Packing::none ? name : name.stem(); }

/// The name without its compression, and with '/' in place of `live` or else of its stem.
std::string mark_live_name(const Path& name, const Path& live) {
  std::string text = without_packing(name);
  for (const std::string& kept : {without_packing(live).string(), without_packing(live).stem().string()}) {
    if (kept.empty()) continue;
    for (size_t at = text.find(kept); at != std::string::npos; at = text.find(kept, at + 1)) {
      const size_t end = at + kept.size();
      if ((at == 0 || !are_one_word(text[at - 1], text[at])) && !are_one_word(text[end - 1], text[end]))
        return text.replace(at, kept.size(), "/");
    }
  }
  return text;
}

size_t length_of_run(std::string_view text, std::string_view letters) {
  return std::min(text.find_first_not_of(letters), text.size());
}

/// Whether `word` is the name of a month or a day, or its first three letters.
bool is_calendar_name(std::string_view word) {
  const std::string lower = to_lower(word);
  return std::ranges::any_of(
      calendar_names, [&](std::string_view name) { return lower == name || lower == name.substr(0, 3); });
}

bool begins_with_uuid(std::string_view text) {
  const auto fits = [](char letter, char wanted) {
    return wanted == '-' ? letter == '-' : hexadecimal_digits.find(letter) != std::string_view::npos;
  };
  return std::ranges::equal(text.substr(0, uuid_pattern.size()), uuid_pattern, fits);
}

/// The length of the number, hexadecimal id or calendar name that `text` begins with; 0 if there is none.
size_t length_of_variable(std::string_view text) {
  constexpr size_t shortest_id = 8;
  if (begins_with_uuid(text)) return uuid_pattern.size();
  const size_t id = length_of_run(text, hexadecimal_digits);
  if (id >= shortest_id && text.substr(0, id).find_first_of(decimal_digits) != std::string_view::npos)
    return id;
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_letter));
  return is_calendar_name(word) ? word.size() : length_of_run(text, decimal_digits);
}

}  // namespace

Packing packing_of(const Path& name) {
  const std::string ending = name.extension();
  if (std::ranges::count(readable_endings, ending) > 0) return Packing::readable;
  return std::ranges::count(unreadable_endings, ending) > 0 ? Packing::unreadable : Packing::none;
}

std::string shape_of(const Path& name, const Path& live) {
  const std::string marked = mark_live_name(name, live);
  std::string shape;
  for (std::string_view rest = marked; !rest.empty();) {
    const bool is_inside_word = !shape.empty() && are_one_word(shape.back(), rest.front());
    const size_t variable = is_inside_word ? 0 : length_of_variable(rest);
    const bool is_long = variable >= digits_of_a_month && !is_calendar_name(rest.substr(0, variable));
    shape += variable == 0 ? rest.substr(0, 1) : std::string_view(is_long ? "##" : "#");
    rest.remove_prefix(std::max<size_t>(variable, 1));
  }
  return shape;
}

bool is_series(std::string_view shape) { return shape.find('#') != std::string_view::npos; }

bool is_named_after_live(std::string_view shape) { return shape.find('/') != std::string_view::npos; }

bool has_rotation_suffix(const Path& name, const Path& live) {
  const Path unpacked = without_packing(name);
  std::string_view tag = unpacked.native();
  if (!take_prefix(tag, live.native())) return false;
  return tag.empty() || (tag.size() >= 2 && !is_digit(tag[0]) && is_digit(tag[1]) &&
                         length_of_run(tag, "0123456789.-_:T") == tag.size());
}

bool is_namesake(const Path& name, const Path& live) {
  return !is_named_after_live(shape_of(name, live)) && shape_of(name).starts_with(shape_of(live));
}

std::vector<int64_t> rank_of(const Path& name, const Path& live) {
  const std::string marked = mark_live_name(name, live);
  std::vector<int64_t> numbers;
  bool counts_rotations = false;
  for (size_t at = marked.find_first_of(decimal_digits); at != std::string::npos;) {
    const std::string_view number =
        Bytes(marked).substr(at, length_of_run(Bytes(marked).substr(at), decimal_digits));
    counts_rotations =
        numbers.empty() && at > 0 && marked[at - 1] == '.' && number.size() < digits_of_a_month;
    numbers.push_back(parse_integer<int64_t>(number).value_or(INT64_MAX));
    at = marked.find_first_of(decimal_digits, at + number.size());
  }
  if (counts_rotations) numbers.front() = -numbers.front();
  return numbers;
}

}  // namespace klog
