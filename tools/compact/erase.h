#pragma once

#include "tools/compact/options.h"

// klog-compact --erase

namespace klog {

/// In a cluster's node it also reaches the other replicas.
ExitStatus erase_on_path(const CompactOptions& options, const Target& target);
ExitStatus erase_on_url(const CompactOptions& options, const Target& target);

}  // namespace klog
