#include "libklog/client/source/content.h"

#include "libklog/format/checksum.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

constexpr int64_t step_bytes = 64 * kib;

}  // namespace

std::string Content::read(FilePosition position, int64_t count) {
  if (!is_gzip_) return read_range(*file_, position, count);
  inflate_up_to(position);
  std::string bytes(count, '\0');
  bytes.resize(inflate(bytes));
  return bytes;
}

std::string Content::tail(FilePosition end) {
  const int64_t count = std::min(end.value, Fingerprint::tail_bytes);
  return read(end - count, count);
}

FilePosition Content::length() {
  if (!is_gzip_) return FilePosition(file_->info().size);
  inflate_up_to(FilePosition::max());
  return inflated_;
}

Fingerprint Content::fingerprint(FilePosition length) {
  const std::string start = head();
  return Fingerprint::of(length, start, crc32c(tail(length)));
}

bool Content::begins_with(const Fingerprint& known) {
  return known.has_head(head()) && crc32c(tail(known.length)) == known.tail_crc;
}

void Content::inflate_up_to(FilePosition position) {
  if (!gzip_ || position < inflated_) {
    gzip_ = std::make_unique<GzipStream>();
    packed_.clear();
    packed_end_ = inflated_ = FilePosition(0);
  }
  std::string passed;
  while (inflated_ < position) {
    passed.resize(std::min(position - inflated_, step_bytes));
    if (inflate(passed) == 0) return;
  }
}

size_t Content::inflate(std::span<char> into) {
  size_t done = 0;
  for (bool moves = true; moves && done < into.size();) {
    if (packed_.empty()) {
      packed_ = read_range(*file_, packed_end_, step_bytes);
      packed_end_ += std::ssize(packed_);
    }
    Bytes rest = packed_;
    size_t count = 0;
    unless_error(ErrorCode::damaged, [&] { count = gzip_->inflate(rest, into.subspan(done)); });
    moves = count > 0 || rest.size() < packed_.size();
    packed_.erase(0, packed_.size() - rest.size());
    done += count;
  }
  inflated_ += static_cast<int64_t>(done);
  return done;
}

}  // namespace klog
