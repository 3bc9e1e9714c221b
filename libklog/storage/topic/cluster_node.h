#pragma once

#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// The topics of a cluster's node are the cluster's to change. Throws an ErrorCode::not_permitted that names
/// a broker's URL, if one is known.
void refuse_cluster_node(const LogDirectory& directory);

}  // namespace klog
