#include "libklog/storage/segment/entry_scanner.h"

#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

constexpr int64_t entry_step_bytes = 64 * kib;

FilePosition find_data_end(File& file) {
  FilePosition end;
  for (auto at = file.next_data(FilePosition(0)); at; at = file.next_data(*at + entry_step_bytes)) {
    const std::string bytes = read_range(file, *at, entry_step_bytes);
    if (const size_t last = bytes.find_last_not_of('\0'); last != std::string::npos) {
      end = *at + static_cast<int64_t>(last) + 1;
    }
    if (std::ssize(bytes) < entry_step_bytes) break;
  }
  return end;
}

}  // namespace

EntryScanner::EntryScanner(File& file, int64_t entry_bytes)
    : file_(&file), entry_bytes_(entry_bytes), file_end_(file.info().size), data_end_(find_data_end(file)) {}

std::optional<Bytes> EntryScanner::next() {
  if (position_ >= data_end_ || position_ + entry_bytes_ > file_end_) return std::nullopt;
  if (consumed_ + entry_bytes_ > buffer_.size()) {
    buffer_ = read_range(*file_, position_, entry_step_bytes);
    consumed_ = 0;
    if (std::ssize(buffer_) < entry_bytes_) return std::nullopt;
  }
  position_ += entry_bytes_;
  return Bytes(buffer_).substr(std::exchange(consumed_, consumed_ + entry_bytes_), entry_bytes_);
}

}  // namespace klog
