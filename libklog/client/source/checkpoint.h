#pragma once

#include <map>
#include <string>
#include <vector>

#include "libklog/client/source/fingerprint.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

/// How far one generation of a source's file has been taken.
struct Bookmark {
  enum class State : int8_t {
    open,     ///< It may hold more, so lines may be missed if it vanishes.
    drained,  ///< Rotated and read to its end. A writer that has not noticed may still add to it.
    closed,   ///< Never to be read again. It is remembered so that it is not taken for a new one.
    foreign,  ///< The same, but by its name it is rather another program's log.
  };

  FileId id = {};  ///< Without the device, whose number may change at a reboot.
  /// For a live file, as it was when it was last taken from or was empty.
  FileTime modified = {};
  FileTime seen = {};  ///< It still was the live file then, so no later generation is older.
  Fingerprint taken = {};
  int64_t items = 0;  ///< In `taken`, for the line numbers in messages.
  State state = State::open;
  bool is_live = false;    ///< It was last seen under the name that the source follows.
  bool is_packed = false;  ///< It was last seen compressed.
  bool is_gone = false;    ///< It was nowhere to be found. It may yet be moved back.

  bool is_read() const { return state == State::open || state == State::drained; }

  bool operator==(const Bookmark&) const = default;
};

/// What a source has learnt of how its file is rotated. Shapes are those of shape_of().
struct RotationHabits {
  std::string shape = {};  ///< Of the last rotated file's name. Empty until one has been seen.
  std::vector<std::string> neighbours_shapes = {};
  /// Where a symbolic link has led, as seen from the link's own directory.
  std::vector<std::string> directories = {};

  bool operator==(const RotationHabits&) const = default;
};

/// How far a source's input has been taken.
struct SourcePosition {
  std::string file_name = {};            ///< Without its directory. Empty before the first run.
  std::vector<Bookmark> bookmarks = {};  ///< Oldest first.
  RotationHabits habits = {};
  int32_t partition = -1;  ///< For the lines without a key. Negative until it is chosen.

  bool operator==(const SourcePosition&) const = default;
};

/// One partition's batches of a round. They are appended in one turn, so they lie together.
struct Share {
  int32_t partition = 0;
  OffsetRange window = {};  ///< The first batch begins in here, or nowhere.
  std::vector<std::string> batches = {};
};

/// Sealed batches whose input counts as taken, and of which the log may have some, all or none.
struct Round {
  uint64_t id = 0;
  uint64_t cache_stamp = 0;  ///< Of the lock file, whose count of steps is never synced.
  std::vector<Share> shares = {};

  std::string encode() const;
};

/// All that is remembered under a source's name. A round may follow it in its file.
struct SourceCheckpoint {
  std::string name;
  std::string topic_id;
  int64_t producer_id = 0;
  std::map<int32_t, int32_t> next_sequences = {};  ///< By partition.
  SourcePosition position = {};
  /// It was read in version 1, which holds each file's first bytes instead of their hash.
  bool is_outdated = false;

  std::string encode() const;
};

// These take what they decode off the front of `bytes`. Damage is an ErrorCode::damaged, and a newer version
// an ErrorCode::unsupported.
SourceCheckpoint take_source_checkpoint(Bytes& bytes);
/// Nothing at all, or bytes that begin with a zero, are an empty round.
Round take_round(Bytes& bytes);

}  // namespace klog
