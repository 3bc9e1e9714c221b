#include "libklog/client/source/generation_reader.h"

#include "libklog/format/checksum.h"

namespace klog {
namespace {

constexpr int64_t piece_bytes = 128 * kib;
constexpr Bytes hole("\0\0\0\0", 4);

Bytes tail_of(Bytes bytes) {
  return bytes.substr(bytes.size() - std::min<size_t>(bytes.size(), Fingerprint::tail_bytes));
}

}  // namespace

GenerationReader::GenerationReader(Content content, const Bookmark& from, const Framing& framing)
    : content_(std::move(content)),
      file_id_(content_.file().info().id),
      splitter_(framing, 0, from.items),
      taken_(from.taken),
      items_(from.items),
      end_(taken_.length),
      head_(content_.head().substr(0, end_.value)),
      recent_(content_.tail(end_)),
      was_changed_(!content_.is_gzip() && (!taken_.has_head(head_) || crc32c(recent_) != taken_.tail_crc)),
      text_in_file_(end_) {
  if (framing.kind != Framing::Kind::lines || (end_ > FilePosition(0) && !begin_text(head_))) mark_ = Bytes();
}

/// Returns false if `start` is too short to tell the encoding.
bool GenerationReader::begin_text(Bytes start) {
  mark_ = byte_order_mark(start);
  if (!mark_) return false;
  if (!mark_->empty()) decoder_.emplace();
  if (end_ == FilePosition(0)) {
    text_in_file_ += std::ssize(*mark_);
    // A writer without O_APPEND keeps its position when its file is truncated, and so leaves a hole.
    skips_zeros_ = start.starts_with(hole);
  } else if (decoder_) {
    is_bad_text_ = !decoder_->decode(*mark_, text_);
  }
  return true;
}

GenerationReader::Result GenerationReader::read() {
  if (is_bad_text_) {
    fail(ErrorCode::bad_input, "{}, line {}: the text is not valid {}", path(), splitter_.count() + 1,
         decoder_->encoding());
  }
  recent_ = tail_of(recent_);
  const std::string piece = content_.read(end_, piece_bytes);
  // Only if the bytes around its start are still there afterwards is the piece sure to belong to this
  // generation, and not to one that has outgrown it since a truncation.
  const std::string seam = recent_ + piece.substr(0, Fingerprint::tail_bytes);
  if (!holds(end_ - std::ssize(recent_), seam)) return Result::changed;
  if (!mark_ && !begin_text(piece)) return Result::at_end;

  if (end_.value < Fingerprint::head_bytes) head_ += piece.substr(0, Fingerprint::head_bytes - end_.value);
  recent_ += piece;
  end_ += std::ssize(piece);
  if (!piece.empty()) add_to_splitter(piece);
  if (std::ssize(piece) == piece_bytes || is_bad_text_) return Result::more;
  return content_.is_broken() ? Result::broken : Result::at_end;
}

void GenerationReader::add_to_splitter(Bytes piece) {
  text_in_file_ += size_before_decoding(text_.view(), *mark_);
  text_in_splitter_ += std::ssize(text_.view());
  text_.clear();
  if (skips_zeros_) {
    const size_t zeros = std::min(piece.find_first_not_of('\0'), piece.size());
    piece.remove_prefix(zeros);
    text_in_file_ += static_cast<int64_t>(zeros);
    skips_zeros_ = piece.empty();
  }
  if (decoder_) {
    is_bad_text_ = !decoder_->decode(piece, text_);
  } else {
    text_.append(piece);
  }
  splitter_.make_room().append(text_.view());
}

/// An item ends in the piece that completes it, so a new boundary lies in text_ and in recent_.
bool GenerationReader::advance(Bookmark& bookmark) {
  const Splitter::Boundary boundary = splitter_.boundary();
  if (boundary.count == items_) return false;
  const FilePosition position =
      text_in_file_ +
      size_before_decoding(text_.view().substr(0, boundary.position - text_in_splitter_), *mark_);
  const Bytes before = Bytes(recent_).substr(0, recent_.size() - (end_ - position));
  bookmark.taken = taken_ = Fingerprint::of(position, head_, crc32c(tail_of(before)));
  bookmark.items = items_ = boundary.count;
  return true;
}

bool GenerationReader::is_intact() {
  const Bytes tail = tail_of(recent_);
  return holds(end_ - std::ssize(tail), tail);
}

/// Nobody changes a compressed file in place.
bool GenerationReader::holds(FilePosition position, Bytes bytes) {
  return content_.is_gzip() || (!was_changed_ && content_.read(position, std::ssize(bytes)) == bytes);
}

void GenerationReader::sync() {
  // The file is not ours, and may lie where nothing can be synced.
  succeeds([&] { content_.file().sync(); });
}

}  // namespace klog
