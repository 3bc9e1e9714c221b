#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "libklog/base/timestamp.h"
#include "libklog/base/types.h"

namespace klog {

enum class Role : int8_t {
  leader = 0,    ///< Takes appends. A partition outside any cluster is its own leader.
  follower = 1,  ///< Holds a copy, and refuses writers.
};

/// The content of klog.state: the facts about a partition that its segments cannot tell.
///
/// The file holds two copies, each in a sector of its own, which are overwritten in place one after the
/// other. So a change needs no free space, a power cut leaves the old state or the new, and one bad sector
/// loses nothing.
struct PartitionState {
  static constexpr size_t copy_bytes = 512;
  static constexpr size_t copies = 2;

  int64_t revision = 0;  ///< Rises with each change; 0 until the file has been written.
  /// Rises before any change to the log other than an append, a roll, retention or compaction. A reader that
  /// remembers a position in a segment must then find it again by offset.
  int64_t generation = 0;
  Offset log_start;  ///< Records below this offset are deleted, even if a segment still holds them.
  /// From this offset on, no offset is missing, so a gap there is damage. Raise it before making a gap.
  Offset gaps_below = Offset::max();
  /// Compaction has merged segments below this offset. Only there may a segment overlap its successors.
  Offset merged_below;
  LeaderEpoch leader_epoch;
  Role role = Role::leader;
  bool sync_failed = false;  ///< The disk may have dropped data, so writers refuse until a repair.
  /// Compaction has left one record for each key below this offset. Truncating the log below it must lower
  /// it.
  Offset clean_below = {};
  /// From this time on, compaction has work even if nothing is dirty: a tombstone expires, or a run did not
  /// finish.
  Timestamp compaction_due = Timestamp::max();
  /// The segments whose bases lie in this range are being merged into the first of them, which may overlap
  /// the others.
  OffsetRange merging = {};

  std::string topic_id = {};  ///< Empty until a role is assigned.
  /// The leader's URL or path, for the message that refuses a writer. It is cut to fit the file.
  std::string leader = {};
  /// If set, only klog-serve may append, and readers, retention, compaction and trim stay below the high
  /// watermark.
  bool in_cluster = false;
  bool has_transactions = false;  ///< Set before the first batch of a transaction is stored.

  /// Below this offset, compaction may have removed tombstones and transaction markers, in this log or in its
  /// source.
  Offset purged_below = {};
  /// A random number. It changes whenever a copy that has not reached purged_below may hold a record whose
  /// tombstone or marker it can no longer get from this log.
  int64_t purge_id = 0;
  /// The records that tombstones below this offset delete were gone before purge_id was drawn, so these
  /// tombstones may be removed without a new id.
  Offset purge_covers = {};
  /// The purge_id of the source when this log began to be copied.
  int64_t copied_under = 0;

  /// Whether klog.manifest lists segments that the log must have. Setting it raises the file's version, which
  /// keeps away an older klog that would remove segments without updating the manifest.
  bool has_manifest = false;

  /// Cuts a leader's URL or path to the length that the file has room for.
  static std::string fit_leader(std::string_view leader);
  void draw_purge_id();

  /// Encodes one copy, padded to copy_bytes.
  std::string encode() const;
  /// Returns the newest intact copy in a whole file, the defaults for a file that was never written, or
  /// nothing if the file is damaged.
  static std::optional<PartitionState> decode(Bytes file);
  /// Returns nothing if this one copy is damaged.
  static std::optional<PartitionState> decode_copy(Bytes copy);

  bool operator==(const PartitionState&) const = default;
};

}  // namespace klog
