#pragma once

#include <optional>

#include "libklog/storage/topic/topic.h"
#include "libklog/storage/topic/topic_settings.h"

// Which settings hold on a topic that is or was a copy. Nothing here touches a file.

namespace klog {

/// Gives `topic` these settings. Those that were set on the copy win over the source's.
void set_copied_settings(Topic& topic, CopiedSettings copied);

/// What the settings of a copy that klog 0.1.0 has made mean today. That release overwrote them with the
/// source's in each run, and did not record whether the copy keeps old records.
CopiedSettings migrate_copied_settings(const Properties& settings, const Properties& defaults);

/// The retention limits that a copy which keeps old records has from its source alone. They delete nothing by
/// themselves, but no default and no flag for the whole directory deletes what they keep.
Properties limits_from_source(const Topic& topic);

/// The retention limits that would apply to `topic` if it were no copy that keeps old records, with the
/// values of its source or the built-in ones. They delete nothing until somebody sets them.
Properties held_back_limits(const Topic& topic, const Properties& defaults);

/// The settings with which an ordinary topic keeps as much as `topic` does under these defaults.
Properties settings_in_force(const Topic& topic, const Properties& defaults);

/// The settings that klog acts on for `topic`, in a directory with these defaults.
TopicSettings resolve_settings(const Topic& topic, const Properties& defaults);

}  // namespace klog
