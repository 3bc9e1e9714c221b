#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "libklog/storage/segment/damage.h"

namespace klog {

enum class Severity {
  note,     ///< Harmless, and part of normal operation.
  warning,  ///< No stored byte is known to be wrong, but a person should look.
  damage,
};

/// What a repair does about a finding.
enum class Remedy {
  none,
  cut_out,    ///< Moves bytes of a segment to a side file.
  leave_gap,  ///< Gives up offsets whose bytes are gone, so that none is used again.
  split,
  cut_tail,  ///< Moves an interrupted write to a side file, as the next writer would.
  rebuild_indexes,
  rebuild_transaction_index,
  set_aside,  ///< Moves a whole file, without which Kafka and klog can work, to a side file.
  rewrite_state,
  clear_hint,
  sync_again,
  drop_entry,  ///< From the checkpoint of log starts.
  make_anew,   ///< An empty partition takes the place of a lost one.
};

/// One thing that a check has to say about a file.
struct Finding {
  Severity severity;
  Remedy remedy;
  Path file;
  std::string cause;
  std::optional<FilePosition> position = {};
  int64_t bytes = 0;                        ///< How many are bad from `position` on, in a segment's log.
  std::optional<OffsetRange> offsets = {};  ///< As in Damage.
  // A repair sets these.
  bool repaired = false;
  std::optional<Path> side_file = {};

  static Finding of(const Damage& damage);

  /// Whether its remedy changes the batches that a segment holds, or the offset at which the log goes on.
  bool concerns_log() const {
    return remedy == Remedy::cut_out || remedy == Remedy::leave_gap || remedy == Remedy::split;
  }
  /// File, position, cause and offsets, in one sentence.
  std::string describe() const;

  bool operator==(const Finding&) const = default;
};

using Findings = std::vector<Finding>;

bool holds_damage(const Findings& findings);
bool calls_for(const Findings& findings, Remedy remedy);

/// What a check or a repair tells on its way.
struct CheckEvents {
  std::function<void(const Finding&)> found = [](const Finding&) {};
  /// So many more bytes of segments have been checked.
  std::function<void(int64_t bytes)> advanced = [](int64_t) {};
  Notify notice = ignore_notice;
};

}  // namespace klog
