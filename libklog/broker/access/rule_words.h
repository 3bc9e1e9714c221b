#pragma once

#include <span>
#include <string_view>

#include "libklog/protocol/access_rule.h"

// The parts of a rule as people write them: "topic", "prefix", "describe-configs", "deny".

namespace klog {

/// "unknown" for a number that no rule of klog's can have.
std::string_view word_for(ResourceKind kind);
std::string_view word_for(NamePattern pattern);
std::string_view word_for(AccessOperation operation);
std::string_view word_for(Permission permission);

constexpr std::string_view unknown_word = "unknown";

// In any letter case, and Kafka's "DescribeConfigs" too. Another word is an ErrorCode::invalid_argument.
ResourceKind parse_resource_kind(std::string_view word);
NamePattern parse_name_pattern(std::string_view word);
AccessOperation parse_operation(std::string_view word);
Permission parse_permission(std::string_view word);

std::span<const std::string_view> operation_words();

}  // namespace klog
