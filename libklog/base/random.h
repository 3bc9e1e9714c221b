#pragma once

#include <cstddef>
#include <string>

namespace klog {

/// From the kernel: for identifiers that must not repeat.
std::string random_bytes(size_t count);

}  // namespace klog
