#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/partition/partition_reader.h"
#include "libklog/storage/replica/epoch_history.h"

namespace klog {
namespace {

Path path_of(const Partition& partition) { return partition.directory() / file_name::epoch_checkpoint; }

/// Nothing for junk. A file without entries tells nothing either.
std::optional<EpochHistory> parse(const std::string& text) {
  std::vector<EpochStart> entries;
  if (!succeeds([&] { entries = parse_epoch_checkpoint(text); }) || entries.empty()) return std::nullopt;
  EpochHistory history;
  for (const auto& [epoch, start] : entries) {
    if (epoch <= history.last_epoch() || start < Offset(0) || history.epoch_at(start) != history.last_epoch())
      return std::nullopt;
    history.note(epoch, start);
  }
  return history;
}

/// Epochs only rise along a log, so each one's start is found by bisection, however long the log is.
EpochHistory rebuild(const Partition& partition, Offset end) {
  PartitionReader reader(partition, {.skipped = [](const Damage&) {}});
  const PartitionState state = partition.state();
  EpochHistory history;
  // Of the first batch that reaches beyond `offset`, if it begins a new epoch or there is none.
  const auto news_at = [&](Offset offset) -> std::optional<EpochStart> {
    reader.seek(offset);
    const auto fetched = reader.next();
    if (!fetched || fetched->batch.base_offset() >= end) return EpochStart{LeaderEpoch(-1), end};
    EpochStart found{fetched->batch.leader_epoch(), fetched->batch.base_offset()};
    // No CRC covers it. One beyond the replica's own would hide all that come after it.
    if (state.in_cluster && found.epoch > state.leader_epoch)
      found.epoch = std::max(history.last_epoch(), LeaderEpoch(0));
    return found.epoch > history.last_epoch() ? std::optional(found) : std::nullopt;
  };
  for (Offset low; low < end;) {
    auto found = news_at(low);
    if (!found) {
      Offset high = end - 1;
      found = news_at(high);
      while (found && high - low > 1) {
        const Offset middle = low + (high - low) / 2;
        const auto there = news_at(middle);
        (there ? high : low) = middle;
        if (there) found = there;
      }
    }
    if (!found) break;
    history.note(found->epoch, found->start);
    low = found->start + 1;
  }
  return history;
}

EpochHistory history_from(const Partition& partition, const std::optional<std::string>& file, Offset end) {
  auto history = parse(file.value_or(""));
  if (!history) return rebuild(partition, end);
  history->truncate(end);  // An entry is stored before its batch, which a crash may have taken.
  return std::move(*history);
}

std::optional<std::string> read_file(const Partition& partition) {
  std::optional<std::string> file = "";
  unless_error(ErrorCode::too_large, [&] { file = read_whole_file(partition.fs(), path_of(partition)); });
  return file;
}

}  // namespace

EpochHistory read_epoch_history(const Partition& partition) {
  return read_epoch_history(partition, find_log_end(partition).offset);
}

EpochHistory read_epoch_history(const Partition& partition, Offset end) {
  return history_from(partition, read_file(partition), end);
}

void store_epoch_start(const Partition& partition, Offset end, EpochStart next) {
  const auto file = read_file(partition);
  if (!file && next.epoch <= LeaderEpoch(0)) return;
  EpochHistory history = history_from(partition, file, end);
  history.note(next.epoch, next.start);
  const std::string text = encode_epoch_checkpoint(history.entries());
  if (text != file) {
    replace_whole_file(partition.fs(), path_of(partition), text);
  } else {
    partition.fs().sync_directory(partition.directory());  // Its writer may have been killed before that.
  }
}

}  // namespace klog
