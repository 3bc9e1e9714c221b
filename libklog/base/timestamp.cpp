#include "libklog/base/timestamp.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <optional>

#include "libklog/base/calendar_time.h"
#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

/// Epoch seconds have up to 10 digits; each finer unit has 3 more.
std::optional<Timestamp> parse_epoch(std::string_view text) {
  std::string_view whole = take_digits(text);
  const std::string_view fraction = take_prefix(text, ".") ? take_digits(text) : "";
  if (whole.empty() || whole.size() > 19 || !text.empty()) return std::nullopt;
  if (whole.size() <= 10)
    return from_epoch_ms(*parse_integer<int64_t>(whole) * 1000) + fraction_of_second(fraction);
  while (whole.size() > 13) whole.remove_suffix(3);
  return from_epoch_ms(*parse_integer<int64_t>(whole));
}

/// JSON writers print large numbers like 1.7e9.
std::optional<Timestamp> parse_epoch_with_exponent(std::string_view text) {
  const auto real = parse_real(text);
  return real ? parse_epoch(fmt::format("{:.3f}", *real)) : std::nullopt;
}

/// 20240131 and 20240131120000 are dates to people, and early 1970 as epoch times.
bool looks_like_packed_date(std::string_view text) {
  if ((text.size() != 8 && text.size() != 12 && text.size() != 14) || !parse_integer<uint64_t>(text))
    return false;
  return (text.starts_with("19") || text.starts_with("20")) && parse_calendar_time(text.substr(0, 8));
}

}  // namespace

Timestamp wall_clock() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

Timestamp parse_time_argument(std::string_view text, Timestamp now) {
  std::string_view rest = trim(text);
  if (to_lower(rest) == "now") return now;
  if (take_prefix(rest, "@")) {
    const auto ms = rest.size() > 10 ? parse_integer<int64_t>(rest) : std::nullopt;
    if (ms && *ms >= 0) return from_epoch_ms(*ms);
    if (const auto time = parse_epoch(rest)) return *time;
  } else if (const auto time = parse_calendar_time(rest)) {
    return *time;
  } else {
    if (rest.ends_with(" ago")) rest.remove_suffix(4);
    Duration age{};
    if (rest != "0" && unless_error(ErrorCode::invalid_argument, [&] { age = parse_duration(rest); }))
      return now - age;
  }
  fail(ErrorCode::invalid_argument,
       "{} is not a time; write it like 2026-01-31T12:00:00Z, 2026-01-31, 2h (ago) or @1769860800",
       quote(text));
}

Timestamp parse_time_field(std::string_view text) {
  text = trim(text);
  if (looks_like_packed_date(text)) {
    fail(ErrorCode::bad_input, "{} could be a date or an epoch time; write the date like 2026-01-31",
         quote(text));
  }
  auto time = parse_epoch(text);
  if (!time) time = parse_calendar_time(text);
  if (!time) time = parse_epoch_with_exponent(text);
  if (!time) {
    fail(ErrorCode::bad_input, "{} is not a time; write it like 2026-01-31T12:00:00Z, or as an epoch time",
         quote(text));
  }
  if (epoch_ms(*time) < 0)
    fail(ErrorCode::bad_input, "{} is before 1970, which Kafka cannot store", quote(text));
  return *time;
}

std::string format_timestamp(Timestamp time) {
  if (time == no_timestamp) return "-";
  const std::time_t seconds = epoch_ms(time) / 1000;
  std::tm parts{};
  if (epoch_ms(time) < 0 || gmtime_r(&seconds, &parts) == nullptr) return fmt::format("@{}", epoch_ms(time));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900, parts.tm_mon + 1,
                     parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, epoch_ms(time) % 1000);
}

}  // namespace klog
