#pragma once

#include <optional>
#include <vector>

#include "libklog/client/copy_meter.h"
#include "libklog/client/target.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

struct CopyOptions {
  bool once = false;                     ///< End when the copy holds what the source had at the beginning.
  bool groups = false;                   ///< Bring the committed offsets too.
  bool keeps_old = true;                 ///< Keep the records that the source deletes by retention or trim.
  bool demote = false;                   ///< Take over a topic that takes writes, if it has the source's id.
  std::optional<int64_t> throttle = {};  ///< Bytes a second.
  int interrupt = -1;
  Notify notify = ignore_notice;  ///< Any thread may call it.
};

/// Keeps `directory` a follower of `source` until it is interrupted, or nothing is left that it can copy.
/// What stops one topic or partition does not stop the others: `notify` hears of it at once, and it is among
/// the errors returned. All that it has copied is synced when it returns.
std::vector<Error> run_copy(const Target& source, const LogDirectory& directory, const CopyOptions& options,
                            CopyMeter& meter);

}  // namespace klog
