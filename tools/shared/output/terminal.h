#pragma once

#include <optional>

namespace klog {

/// How wide the terminal behind `descriptor` is. Nothing if it is none, or does not say.
std::optional<int> terminal_columns(int descriptor);

}  // namespace klog
