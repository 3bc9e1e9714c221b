#pragma once

#include <cstdint>

namespace klog {

/// The kind of resource whose settings a message is about.
enum class ResourceType : int8_t {
  topic = 2,
  broker = 4,
  broker_logger = 8,
  client_metrics = 16,
  group = 32,
};

/// Who has set a value.
enum class SettingSource : int8_t {
  topic = 1,
  broker = 2,
  cluster = 3,  ///< For klog, a log directory's defaults.
  config_file = 4,
  built_in = 5,
};

}  // namespace klog
