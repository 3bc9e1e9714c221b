#include "libklog/base/units.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

struct Unit {
  std::string_view names;  ///< With blanks between them; the first is the one that is printed.
  int64_t factor;
};

constexpr std::array<Unit, 11> size_units{{
    {"b byte bytes ", 1},
    {"k ki kib", kib},
    {"m mi mib", mib},
    {"g gi gib", gib},
    {"t ti tib", gib* kib},
    {"p pi pib", gib* mib},
    {"kb", 1'000},
    {"mb", 1'000'000},
    {"gb", 1'000'000'000},
    {"tb", 1'000'000'000'000},
    {"pb", 1'000'000'000'000'000},
}};

constexpr std::array<Unit, 6> duration_units{{
    {"w week weeks", 604'800'000},
    {"d day days", 86'400'000},
    {"h hr hrs hour hours", 3'600'000},
    {"m min mins minute minutes", 60'000},
    {"s sec secs second seconds", 1'000},
    {"ms msec millisecond milliseconds", 1},
}};

std::string_view take_while(std::string_view& text, std::string_view letters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
  text = trim(text.substr(taken.size()));
  return taken;
}

/// Takes a number and its unit off the front of lower-case `text`.
std::optional<int64_t> take_amount(std::string_view& text, std::span<const Unit> units) {
  const std::string_view number = take_while(text, "0123456789.");
  const std::string_view name = take_while(text, "abcdefghijklmnopqrstuvwxyz");
  const auto unit = std::ranges::find_if(
      units, [&](const Unit& known) { return std::ranges::count(split(known.names, ' '), name) > 0; });
  if (unit == units.end()) return std::nullopt;
  if (const auto whole = parse_integer<int64_t>(number)) {
    int64_t amount = 0;
    return __builtin_mul_overflow(*whole, unit->factor, &amount) ? std::nullopt : std::optional(amount);
  }
  const auto real = parse_real(number);
  if (!real || unit->factor == 1) return std::nullopt;
  const double amount = *real * static_cast<double>(unit->factor);
  return amount < 0x1p63 ? std::optional<int64_t>(std::llround(amount)) : std::nullopt;
}

}  // namespace

int64_t parse_size(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  std::string_view rest = lower;
  const auto bytes = take_amount(rest, size_units);
  if (!bytes || !rest.empty()) {
    fail(ErrorCode::invalid_argument, "{} is not a size; write it like 4096, 64K, 1MiB or 1.5GB",
         quote(text));
  }
  return *bytes;
}

Duration parse_duration(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  if (lower == "0") return Duration(0);
  std::string_view rest = lower;
  int64_t total = 0;
  do {
    const auto part = take_amount(rest, duration_units);
    if (!part || __builtin_add_overflow(total, *part, &total)) {
      fail(ErrorCode::invalid_argument, "{} is not a duration; write it like 500ms, 90s, 1h30m or 7d",
           quote(text));
    }
  } while (!rest.empty());
  // As the only unit, a capital M reads as months or megabytes as easily as minutes.
  if (trim(text).ends_with('M') && std::ranges::count_if(lower, [](char c) { return c >= 'a'; }) == 1) {
    fail(ErrorCode::invalid_argument, "{} is ambiguous; write m for minutes, or count months in days",
         quote(text));
  }
  return Duration(total);
}

std::string format_size(int64_t bytes) {
  if (bytes < kib) return fmt::format("{} B", bytes);
  constexpr std::string_view prefixes = "KMGTPE";
  double amount = static_cast<double>(bytes) / kib;
  size_t prefix = 0;
  for (; amount >= 1023.95; amount /= kib) ++prefix;
  return fmt::format("{:.1f} {}iB", amount, prefixes[prefix]);
}

std::string format_duration(Duration duration) {
  std::string text;
  int64_t rest = duration.count();
  for (const Unit& unit : std::span(duration_units).subspan(1)) {
    const bool second_unit = !text.empty();
    if (rest >= unit.factor) text += fmt::format("{}{}", rest / unit.factor, split(unit.names, ' ').front());
    if (second_unit) break;
    rest %= unit.factor;
  }
  return text.empty() ? "0s" : text;
}

}  // namespace klog
