#include "libklog/base/calendar_time.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <span>
#include <string>

#include "libklog/base/text.h"

namespace klog {
namespace {

namespace chrono = std::chrono;

constexpr std::array<std::string_view, 12> month_names{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekday_names{"monday", "tuesday",  "wednesday", "thursday",
                                                        "friday", "saturday", "sunday"};

/// Takes the parts of a time off the front of lower-case text.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }

  std::optional<chrono::year_month_day> date() {
    if (name(weekday_names)) skip(", ");
    if (const auto month = name(month_names)) {  // Jan 31, 2026
      skip(". ");
      const auto day = number(1, 2);
      skip(", ");
      return make_date(number(4, 4), month, day);
    }
    const std::string_view digits = take_digits(rest_);
    const auto first = parse_integer<int>(digits);
    if (digits.size() == 8) return make_date(*first / 10000, *first / 100 % 100, *first % 100);  // 20260131
    if (!take_one_of("-/. ")) return std::nullopt;
    if (digits.size() == 4) {  // 2026-01-31
      const auto month = number(1, 2);
      return take_one_of("-/.") ? make_date(first, month, number(1, 2)) : std::nullopt;
    }
    const auto month = name(month_names);  // 31 Jan 2026
    return take_one_of("-/ ") ? make_date(number(4, 4), month, first) : std::nullopt;
  }

  /// Midnight if the date stands alone.
  std::optional<Duration> time_of_day() {
    if (!skip("t_:, ")) return Duration(0);
    auto hour = number(1, 2);
    take_prefix(rest_, ":");
    const auto minute = number(2, 2);
    const auto second = take_prefix(rest_, ":") ? number(2, 2) : number(2, 2).value_or(0);
    const Duration fraction = take_one_of(".,") ? fraction_of_second(take_digits(rest_)) : Duration(0);
    if (!hour || !minute || !second || *hour > 23 || *minute > 59 || *second > 60) return std::nullopt;
    skip(" ");
    if (const bool afternoon = take_prefix(rest_, "pm"); afternoon || take_prefix(rest_, "am")) {
      if (*hour > 12) return std::nullopt;
      hour = *hour % 12 + (afternoon ? 12 : 0);
    }
    return chrono::hours(*hour) + chrono::minutes(*minute) + chrono::seconds(*second) + fraction;
  }

  /// Ahead of UTC by so much. If there is no zone, or a bad one, it takes nothing.
  std::optional<chrono::minutes> zone() {
    const std::string_view before = rest_;
    skip(" ");
    const bool named = take_prefix(rest_, "z") || take_prefix(rest_, "utc") || take_prefix(rest_, "gmt");
    std::optional<chrono::minutes> offset;
    if (const bool west = rest_.starts_with('-'); take_one_of("+-")) {
      const auto hours = number(1, 2);
      const auto minutes = take_prefix(rest_, ":") ? number(2, 2) : number(2, 2).value_or(0);
      if (hours && minutes && *hours < 24 && *minutes < 60)
        offset = chrono::minutes((*hours * 60 + *minutes) * (west ? -1 : 1));
    } else if (named) {
      offset = chrono::minutes(0);
    }
    if (!offset) {
      rest_ = before;
    } else if (rest_.starts_with('[') && rest_.ends_with(']')) {
      rest_ = {};  // Java adds the zone's name after its offset, and so does Go.
    } else if (take_prefix(rest_, " ")) {
      skip("abcdefghijklmnopqrstuvwxyz");
    }
    return offset;
  }

 private:
  static std::optional<chrono::year_month_day> make_date(std::optional<int> year, std::optional<int> month,
                                                         std::optional<int> day) {
    if (!year || !month || !day || *day > 31) return std::nullopt;
    const chrono::year_month_day date{chrono::year(*year), chrono::month(*month), chrono::day(*day)};
    return date.ok() ? std::optional(date) : std::nullopt;
  }

  bool take_one_of(std::string_view letters) {
    if (rest_.empty() || letters.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool skip(std::string_view letters) {
    const size_t before = rest_.size();
    while (take_one_of(letters)) {
    }
    return rest_.size() < before;
  }

  std::optional<int> number(size_t min_digits, size_t max_digits) {
    std::string_view front = rest_.substr(0, max_digits);
    const std::string_view digits = take_digits(front);
    if (digits.size() < min_digits) return std::nullopt;
    rest_.remove_prefix(digits.size());
    return parse_integer<int>(digits);
  }

  /// Whole or in three letters. The first name is number 1.
  std::optional<int> name(std::span<const std::string_view> names) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (take_prefix(rest_, names[i]) || take_prefix(rest_, names[i].substr(0, 3)))
        return static_cast<int>(i) + 1;
    }
    return std::nullopt;
  }

  std::string_view rest_;
};

/// `clock_face` is what a clock on the wall shows, as if it were UTC.
Timestamp from_local_time(Timestamp clock_face) {
  const auto minute = chrono::floor<chrono::minutes>(clock_face);
  // mktime looks at the zone's file on every call, and neighbouring log lines share their minute.
  thread_local std::optional<std::pair<Timestamp, Timestamp>> last;
  if (!last || last->first != minute) {
    const std::time_t seconds = epoch_ms(minute) / 1000;
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    parts.tm_isdst = -1;
    last.emplace(minute, from_epoch_ms(std::mktime(&parts) * 1000));
  }
  return last->second + (clock_face - minute);
}

}  // namespace

std::optional<Timestamp> parse_calendar_time(std::string_view text) {
  const std::string lower = to_lower(text);
  TimeScanner scanner(lower);
  const auto date = scanner.date();
  const auto time_of_day = scanner.time_of_day();
  const auto zone = scanner.zone();
  if (!date || !time_of_day || !scanner.at_end()) return std::nullopt;
  const Timestamp clock_face = chrono::sys_days(*date) + *time_of_day;
  return zone ? clock_face - *zone : from_local_time(clock_face);
}

Duration fraction_of_second(std::string_view digits) {
  int64_t ms = 0;
  for (size_t place = 0; place < 3; ++place) ms = ms * 10 + (place < digits.size() ? digits[place] - '0' : 0);
  return Duration(ms);
}

}  // namespace klog
