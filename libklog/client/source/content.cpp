#include "libklog/client/source/content.h"

#include "libklog/format/checksum.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

constexpr int64_t step_bytes = 64 * kib;

}  // namespace

Content::Content(std::unique_ptr<File> file, bool unpacks)
    : file_(std::move(file)),
      unpacks_(unpacks),
      format_(unpacks ? archive_format_of(read_range(*file_, FilePosition(0), archive_mark_bytes))
                      : std::nullopt) {}

bool Content::is_same_archive() {
  return read_range(*file_, packed_end_ - std::ssize(packed_), packed_.size()) == packed_;
}

std::optional<std::string> Content::flaw() const {
  return damage_ || !unpacker_ || unpacker_->is_complete() ? damage_ : unpacker_->describe_early_end();
}

std::string Content::read(FilePosition position, int64_t count) {
  if (!format_) return read_range(*file_, position, count);
  unpack_up_to(position);
  std::string bytes(count, '\0');
  bytes.resize(unpack(bytes));
  return bytes;
}

std::string Content::tail(FilePosition end) {
  const int64_t count = std::min(end.value, Fingerprint::tail_bytes);
  return read(end - count, count);
}

FilePosition Content::length() {
  if (!format_) return FilePosition(file_->info().size);
  unpack_up_to(FilePosition::max());
  return unpacked_;
}

Fingerprint Content::fingerprint(FilePosition length) {
  const std::string start = head();
  return Fingerprint::of(length, start, crc32c(tail(length)));
}

bool Content::begins_with(const Fingerprint& known) {
  return known.has_head(head()) && crc32c(tail(known.length)) == known.tail_crc;
}

void Content::unpack_up_to(FilePosition position) {
  if (!unpacker_ || position < unpacked_) {
    unpacker_ = std::make_unique<Unpacker>(*format_);
    damage_.reset();
    packed_.clear();
    packed_used_ = 0;
    packed_end_ = unpacked_ = FilePosition(0);
  }
  std::string passed;
  while (unpacked_ < position) {
    passed.resize(std::min(position - unpacked_, step_bytes));
    if (unpack(passed) == 0) return;
  }
}

/// At the file's end, the last bytes stay for is_same_archive().
void Content::read_packed() {
  std::string next = read_range(*file_, packed_end_, step_bytes);
  if (next.empty()) return;
  packed_end_ += std::ssize(next);
  packed_ = std::move(next);
  packed_used_ = 0;
}

size_t Content::unpack(std::span<char> into) {
  size_t done = 0;
  for (bool moves = true; moves && !damage_ && done < into.size();) {
    if (packed_used_ == packed_.size()) read_packed();
    Bytes rest = Bytes(packed_).substr(packed_used_);
    const size_t before = done + packed_used_;
    try {
      done += unpacker_->unpack(rest, into.subspan(done));
    } catch (const Error& error) {
      damage_ = error.what();
    }
    packed_used_ = packed_.size() - rest.size();
    moves = done + packed_used_ > before;
  }
  unpacked_ += static_cast<int64_t>(done);
  return done;
}

}  // namespace klog
