#pragma once

#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// Durably deletes the records below `before`: no reader gets them any more, and the segments that hold no
/// others are removed. An offset beyond the end is an ErrorCode::condition_failed.
void trim_partition(const LogDirectory& directory, const TopicPartition& id, Offset before,
                    const Notify& notify);

}  // namespace klog
