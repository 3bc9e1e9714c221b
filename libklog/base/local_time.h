#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "libklog/base/timestamp.h"

// The local time zone. A `clock_face` is what a clock on the wall shows, counted as if it were UTC.

namespace klog {

/// The moment at which local clocks show `clock_face`.
Timestamp from_local_time(Timestamp clock_face, ClockChange reading);

/// How far ahead of UTC the local zone is when it goes by `abbreviation`, such as "cest", in the year around
/// `clock_face`. Nothing if the local zone has no such name then. The abbreviation is in lower case.
std::optional<std::chrono::seconds> local_offset_named(std::string_view abbreviation, Timestamp clock_face);

}  // namespace klog
