#include "libklog/storage/partition/writer_slots.h"

#include "libklog/base/text.h"
#include "libklog/format/envelope.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

constexpr int64_t slots_version = 1;
constexpr std::string_view slots_header = "version=1\nslots=";

FilePosition position_of_mark(WriterSlot slot) { return FilePosition(std::ssize(slots_header) + slot); }

}  // namespace

std::optional<WriterSlots> WriterSlots::open_to_read(const LogDirectory& directory) {
  auto file = directory.fs().try_open(directory.entry(file_name::writer_slots), OpenMode::read);
  if (!file) return std::nullopt;
  WriterSlots slots(directory.fs(), std::move(file));
  slots.read();
  return slots;
}

WriterSlots WriterSlots::open_to_write(const LogDirectory& directory) {
  FileSystem& fs = directory.fs();
  WriterSlots slots(fs, fs.open(directory.entry(file_name::writer_slots), OpenMode::create));
  if (!slots.read().starts_with(slots_header)) {
    fs.sync_directory(directory.path());  // First, so that the header vouches for the file's name.
    slots.file_->write(FilePosition(0), slots_header);
  }
  return slots;
}

std::string WriterSlots::read() {
  std::string content = read_range(*file_, FilePosition(0), slots_header.size() + max_writer_slots);
  if (std::string_view rest = content; take_prefix(rest, "version=")) {
    parse_file(file_->path(), [&] {
      check_format_version(parse_integer<int64_t>(take_digits(rest)).value_or(0), slots_version);
    });
  }
  return content;
}

/// A damaged mark counts as set. A zero byte is a hole before the mark of a later slot.
std::vector<WriterSlot> WriterSlots::in_use() {
  const std::string content = read();
  std::vector<WriterSlot> slots;
  for (size_t at = slots_header.size(); at < content.size(); ++at) {
    if (content[at] != '0' && content[at] != '\0')
      slots.push_back(static_cast<WriterSlot>(at - slots_header.size()));
  }
  return slots;
}

FileLock WriterSlots::occupy(WriterSlot slot) {
  FileLock alive(*file_, slot, LockMode::shared, ignore_notice);
  file_->write(position_of_mark(slot), "1");
  file_->sync();
  return alive;
}

void WriterSlots::vacate(WriterSlot slot) { file_->write(position_of_mark(slot), "0"); }

bool WriterSlots::is_in_place() {
  const auto named = fs_->info(file_->path());
  return named && named->id == file_->info().id;
}

}  // namespace klog
