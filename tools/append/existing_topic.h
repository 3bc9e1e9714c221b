#pragma once

#include "libklog/client/batch_sink.h"

namespace klog {

/// Warns of each part of `asked` that the topic lacks, since it was there before. If the topic would delete
/// records sooner than asked, by a setting that it only inherits, that is an ErrorCode::condition_failed.
void check_existing_topic(const Topic& topic, const TopicSettings& in_force, const TopicChange& asked);

}  // namespace klog
