#pragma once

#include <array>
#include <string_view>

#include "libklog/format/record.h"

// The headers that a record gains on its way into a dead letter topic.

namespace klog {

namespace dead_letter_header {
constexpr std::string_view topic = "klog.origin.topic";
constexpr std::string_view partition = "klog.origin.partition";
constexpr std::string_view offset = "klog.origin.offset";
constexpr std::string_view timestamp = "klog.origin.timestamp";
constexpr std::string_view group = "klog.group";
constexpr std::string_view attempts = "klog.attempts";
constexpr std::string_view cause = "klog.cause";
constexpr std::string_view status = "klog.status";
constexpr std::string_view error_output = "klog.stderr";
inline constexpr std::array all{topic,    partition, offset, timestamp,   group,
                                attempts, cause,     status, error_output};
}  // namespace dead_letter_header

/// Returns the headers that a record had before it first went into a dead letter topic.
HeaderList without_dead_letter_headers(const Headers& headers);

}  // namespace klog
