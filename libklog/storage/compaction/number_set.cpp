#include "libklog/storage/compaction/number_set.h"

namespace klog {

void NumberSet::reach(FilePosition position) {
  const FilePosition start = position - position.value % window_bytes_;
  if (start != start_) {
    if (!scratch_) scratch_ = fs_->open_scratch(directory_);
    if (changed_) scratch_->write(start_, window_);
    changed_ = false;
    start_ = start;
    window_.resize(window_bytes_);
    window_.resize(scratch_->read(start_, window_));
  }
  const int64_t wanted = std::min(window_bytes_, position - start_ + 4 * kib);
  if (wanted > std::ssize(window_)) window_.resize(wanted);
}

}  // namespace klog
