#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace klog {

/// What a broker calls the default of a topic setting: "log.retention.ms" for "retention.ms".
std::string broker_name_of(std::string_view topic_setting);
std::optional<std::string_view> topic_setting_of(std::string_view broker_name);

}  // namespace klog
