#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "libklog/base/units.h"

namespace klog {

/// Kafka's time: milliseconds since 1970.
using Timestamp = std::chrono::sys_time<Duration>;

constexpr Timestamp from_epoch_ms(int64_t ms) { return Timestamp(Duration(ms)); }
constexpr int64_t epoch_ms(Timestamp time) { return time.time_since_epoch().count(); }

constexpr Timestamp no_timestamp = from_epoch_ms(-1);

Timestamp wall_clock();

/// A time on a command line: a date with an optional time and zone (local without one), "now", a duration
/// before `now`, or @ and an epoch time. Anything else is an ErrorCode::invalid_argument.
Timestamp parse_time_argument(std::string_view text, Timestamp now);

/// A time in someone's data: a date as above, or an epoch time whose digits tell its unit, from seconds to
/// nanoseconds. Anything else, and a time before 1970, is an ErrorCode::bad_input.
Timestamp parse_time_field(std::string_view text);

/// RFC 3339 in UTC, with milliseconds; "-" for no_timestamp.
std::string format_timestamp(Timestamp time);

}  // namespace klog
