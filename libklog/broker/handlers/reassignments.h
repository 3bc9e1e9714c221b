#pragma once

#include "libklog/metadata/store/metadata_cache.h"
#include "libklog/metadata/store/metadata_store.h"

namespace klog {

/// Gives each move that is under way in these topics the rate that Kafka's throttle settings now ask for.
void rethrottle_moves(MetadataCache& cache, MetadataStore& store, const std::vector<std::string>& topics);

/// The topics that list throttled replicas. The moves of the others keep the rate that klog-cluster gave.
std::vector<std::string> topics_with_throttled_replicas(MetadataCache& cache);

}  // namespace klog
