#pragma once

#include <string_view>

namespace klog {

/// Whether `digits` could be a date without separators, perhaps with a time of day: 20260131, 260131,
/// 31012026, 2026013112 or 20260131120000123. A year of two digits counts up to `last_year`.
bool spells_compact_date(std::string_view digits, int last_year);

}  // namespace klog
