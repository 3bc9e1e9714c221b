#pragma once

#include "libklog/base/units.h"

namespace klog {

struct TransactionLimits {
  Duration max_timeout = std::chrono::minutes(15);
  /// An id that has had no transaction for so long is forgotten.
  Duration id_expiration = std::chrono::days(7);
  /// How often a leader looks for open transactions that no coordinator knows.
  Duration orphan_check_interval = std::chrono::minutes(1);
  int64_t max_state_bytes = 256 * mib;  ///< The memory of all ids. Beyond it, new ids are refused.
};

}  // namespace klog
