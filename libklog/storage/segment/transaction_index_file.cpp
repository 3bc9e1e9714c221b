#include "libklog/storage/segment/transaction_index_file.h"

#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/segment/entry_scanner.h"

namespace klog {
namespace {

/// Returns nothing for bytes that cannot be an entry, such as the zeros that a power cut leaves.
std::optional<AbortedTransaction> plausible_abort(Bytes bytes) {
  if (std::ssize(bytes) < AbortedTransaction::size ||
      load_big_endian<int16_t>(bytes.data()) != AbortedTransaction::version)
    return std::nullopt;
  const AbortedTransaction entry = AbortedTransaction::decode(bytes.data());
  return entry.first_offset < entry.last_offset ? std::optional(entry) : std::nullopt;
}

FilePosition abort_position(int64_t slot) { return FilePosition(slot * AbortedTransaction::size); }

std::optional<AbortedTransaction> abort_at(File& file, int64_t slot) {
  return plausible_abort(read_range(file, abort_position(slot), AbortedTransaction::size));
}

/// A stored entry may begin earlier than the log shows, as retention and compaction remove batches.
bool stands_for(const AbortedTransaction& stored, const AbortedTransaction& found) {
  return stored.producer_id == found.producer_id && stored.last_offset == found.last_offset &&
         stored.first_offset <= found.first_offset;
}

ByteBuffer encode_aborts(std::span<const AbortedTransaction> aborted) {
  ByteBuffer bytes;
  for (const AbortedTransaction& entry : aborted) entry.encode(bytes);
  return bytes;
}

}  // namespace

void update_transaction_index(FileSystem& fs, const Segment& segment, OffsetRange offsets,
                              std::span<const AbortedTransaction> aborted) {
  const Path path = segment.file(suffix::transaction_index);
  const auto file = aborted.empty() ? fs.try_open(path, OpenMode::write) : fs.open(path, OpenMode::create);
  if (!file) return;
  const FilePosition size(file->size());
  int64_t kept = size.value / AbortedTransaction::size;
  for (; kept > 0; --kept) {
    if (const auto stored = abort_at(*file, kept - 1); stored && stored->last_offset < offsets.start) break;
  }
  for (; abort_position(kept) < size; ++kept) {
    const auto stored = abort_at(*file, kept);
    if (!stored || stored->last_offset >= offsets.end) break;
    // An entry outlives its transaction's batches, so it may be one more than the log shows.
    if (aborted.empty() || stored->last_offset < aborted.front().last_offset) continue;
    if (!stands_for(*stored, aborted.front())) break;
    aborted = aborted.subspan(1);
  }
  if (abort_position(kept) < size) {
    file->truncate(abort_position(kept));
    file->sync();  // An entry that came back after a power cut could hide a later, committed transaction.
  }
  if (!aborted.empty()) file->write(abort_position(kept), encode_aborts(aborted).view());
}

void sync_transaction_index(FileSystem& fs, const Segment& segment) {
  const auto file = fs.try_open(segment.file(suffix::transaction_index), OpenMode::read);
  if (!file) return;
  file->sync();
  fs.sync_directory(parent_of(segment.log));
}

std::vector<AbortedTransaction> read_transaction_index(FileSystem& fs, const Segment& segment) {
  std::vector<AbortedTransaction> entries;
  const auto file = fs.try_open(segment.file(suffix::transaction_index), OpenMode::read);
  if (!file) return entries;
  EntryScanner scanner(*file, AbortedTransaction::size);
  while (const auto bytes = scanner.next()) {
    if (const auto entry = plausible_abort(*bytes)) entries.push_back(*entry);
  }
  return entries;
}

void replace_transaction_index(FileSystem& fs, const Segment& segment,
                               std::span<const AbortedTransaction> aborted) {
  const Path path = segment.file(suffix::transaction_index);
  if (!aborted.empty()) return replace_whole_file(fs, path, encode_aborts(aborted).view());
  if (fs.remove(path)) fs.sync_directory(parent_of(path));
}

}  // namespace klog
