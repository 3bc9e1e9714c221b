#pragma once

#include <string_view>

namespace klog {

/// DescribeConfigs shows a retention limit that a copy holds back as -1, which is what holds. A synonym whose
/// name is this prefix and the setting's name then tells the value that is held back, and where it is from.
constexpr std::string_view held_back_prefix = "klog.held.back.";

}  // namespace klog
