#include "libklog/storage/segment/index_lookup.h"

#include "libklog/storage/segment/index_file.h"

namespace klog {
namespace {

template <typename Entry, typename IsEarly>
std::optional<Entry> look_up(FileSystem& fs, const Segment& segment, std::string_view suffix,
                             IsEarly is_early) {
  try {
    const auto file = fs.try_open(segment.file(suffix), OpenMode::read);
    return file ? IndexFile<Entry>(*file, segment.base).last_where(is_early) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // An index that cannot be read is as good as none.
  }
}

}  // namespace

void jump_towards_offset(FileSystem& fs, const Segment& segment, SegmentScanner& scanner, Offset offset) {
  if (offset <= scanner.next_offset()) return;
  const auto entry =
      look_up<OffsetIndexEntry>(fs, segment, suffix::offset_index,
                                [&](const OffsetIndexEntry& other) { return other.offset <= offset; });
  if (entry && entry->position > scanner.position()) scanner.try_jump(entry->position, entry->offset);
}

void jump_towards_time(FileSystem& fs, const Segment& segment, SegmentScanner& scanner, Timestamp time) {
  const auto entry = look_up<TimeIndexEntry>(
      fs, segment, suffix::time_index, [&](const TimeIndexEntry& other) { return other.timestamp <= time; });
  if (!entry || entry->offset <= scanner.next_offset()) return;

  const FilePosition old_position = scanner.position();
  const Offset old_next_offset = scanner.next_offset();
  jump_towards_offset(fs, segment, scanner, entry->offset);
  auto batch = scanner.peek();
  for (; batch && batch->last_offset() < entry->offset; batch = scanner.peek()) scanner.pass(*batch);
  const bool confirmed =
      batch && batch->last_offset() == entry->offset && batch->max_timestamp() == entry->timestamp;
  if (!confirmed) scanner.seek(old_position, old_next_offset);
}

std::optional<TimeIndexEntry> last_time_entry(FileSystem& fs, const Segment& segment) {
  return look_up<TimeIndexEntry>(fs, segment, suffix::time_index, [](const TimeIndexEntry&) { return true; });
}

}  // namespace klog
