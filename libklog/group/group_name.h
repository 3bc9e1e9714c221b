#pragma once

#include <string>
#include <string_view>

namespace klog {

/// Any UTF-8 that Kafka's encoding can hold is a name. Anything else is an ErrorCode::invalid_argument.
void check_group_name(std::string_view group);

/// A file name that stands for this group alone.
std::string group_file_name(std::string_view group);

}  // namespace klog
