#pragma once

#include <span>

namespace klog {

/// Overwrites the value of each NAME=VALUE that holds a password, since every user can read a process's
/// command line. `arguments` are those of main(), of which the caller has taken a copy.
void wipe_secrets(std::span<char*> arguments);

}  // namespace klog
