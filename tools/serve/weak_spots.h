#pragma once

#include <string>
#include <vector>

#include "libklog/broker/config.h"

// What an operator should hear at the start about how well the server is protected.

namespace klog {

/// "SASL_SSL", "CURVE", "no authentication".
std::string protection_of(const SecurityConfig& config, Transport transport);

/// A sentence for each thing that protects less than it seems to.
std::vector<std::string> weak_spots(const BrokerConfig& config, const std::filesystem::path& directory);

}  // namespace klog
