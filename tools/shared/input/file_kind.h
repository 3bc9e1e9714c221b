#pragma once

#include <string_view>

#include "libklog/base/types.h"

namespace klog {

enum class FileKind {
  segment,    ///< Whole batches: also a KRaft snapshot.
  fragments,  ///< Batches that may be unfinished or bad, without that being news.
  offset_index,
  time_index,
  transaction_index,
  producer_snapshot,
  offset_checkpoint,
  epoch_checkpoint,
  sealed_epochs,
  partition_metadata,
  properties,
  topic,
  defaults,
  text,
  tail_checkpoint,
  state,
  manifest,
  catalog,
  roster,
  source,
  producers,
  following,
  erasures,
  access,     ///< Users, rules or quotas, for the directory's owner alone.
  lock,       ///< It has no content, and only writers may open it.
  temporary,  ///< On its way to another name, and perhaps incomplete.
  unknown,
};

/// What a file's name says about it.
struct NamedFile {
  FileKind kind;
  Offset base{0};  ///< Of the segment that it belongs to.
};

/// The names that Kafka and klog give.
NamedFile classify(std::string_view name);
/// A file that a user has named may be a copy: then its ending decides, and it is a segment if that says
/// nothing.
NamedFile classify_copy(std::string_view name);

}  // namespace klog
