#include "libklog/client/splitter.h"

#include <algorithm>

#include "libklog/base/error.h"
#include "libklog/format/batch.h"

namespace klog {
namespace {

constexpr Bytes longest_object_end = "\n}\r\n";

/// The LF after a pretty-printed object, whose own braces are the only ones that begin a line. An object that
/// was cut short ends before the next one.
size_t find_end_of_json_object(Bytes text, size_t from) {
  for (size_t end = text.find('\n', from); end != Bytes::npos; end = text.find('\n', end + 1)) {
    const Bytes next = text.substr(end + 1);
    if (next.starts_with('{')) return end;
    if (next.starts_with("}\n") || next.starts_with("}\r\n")) return text.find('\n', end + 1);
  }
  return Bytes::npos;
}

}  // namespace

std::string_view Framing::noun() const {
  if (kind == Framing::Kind::batches) return "batch";
  return kind == Framing::Kind::lines || (kind == Framing::Kind::delimited && delimiter == "\n") ? "line"
                                                                                                 : "record";
}

ByteBuffer& Splitter::make_room() {
  buffer_.drop_front(std::exchange(start_, 0));
  return buffer_;
}

std::span<Bytes> Splitter::peek_lines(std::span<Bytes> lines) const {
  if (framing_.kind != Framing::Kind::lines || searched_ > 0 || dropped_ > 0) return {};
  Bytes text = rest();
  size_t found = 0;
  for (; found < lines.size(); ++found) {
    const size_t end = text.find('\n');
    if (end == Bytes::npos) break;
    lines[found] = Bytes(text.data(), end > 0 && text[end - 1] == '\r' ? end - 1 : end);
    text.remove_prefix(end + 1);
  }
  return lines.first(found);
}

void Splitter::pass_lines(std::span<const Bytes> lines) {
  if (lines.empty()) return;
  take(rest().find('\n', lines.back().end() - rest().begin()) + 1);
  count_ += std::ssize(lines) - 1;
}

bool Splitter::next(Item& item) {
  return framing_.kind == Framing::Kind::length_prefixed || framing_.kind == Framing::Kind::batches
             ? next_sized(item)
             : next_delimited(item);
}

bool Splitter::begins_json_object() const {
  return framing_.joins_json_objects && framing_.kind == Framing::Kind::lines && dropped_ == 0 &&
         (rest().starts_with("{\n") || rest().starts_with("{\r\n"));
}

bool Splitter::next_delimited(Item& item) {
  const Bytes text = rest();
  const Bytes delimiter = framing_.delimiter;
  const bool is_whole = framing_.kind == Framing::Kind::whole;
  is_in_object_ = is_in_object_ || begins_json_object();
  size_t end = Bytes::npos;
  if (is_in_object_) {
    end = find_end_of_json_object(text, searched_);
  } else if (!is_whole) {
    end = find_delimiter(text, delimiter, searched_);
  }
  if (count_ == 0 && framing_.kind == Framing::Kind::lines) {
    has_only_cr_ = end == Bytes::npos && !is_in_object_ &&
                   (has_only_cr_ || text.substr(0, text.size() - 1).find('\r', searched_) != Bytes::npos);
  }
  if (end == Bytes::npos && !ended_) {
    // The last bytes may be the first of a delimiter, or the CR of a CRLF.
    searched_ = text.size() - std::min(text.size(), (is_in_object_ ? longest_object_end : delimiter).size());
    if (dropped_ > 0 || searched_ > max_bytes_) {
      if (is_in_object_) dropped_lines_ += std::ranges::count(text.substr(0, searched_), '\n');
      dropped_ += static_cast<int64_t>(searched_);
      start_ += std::exchange(searched_, 0);
    }
    return false;
  }
  if (end == Bytes::npos && (is_whole ? count_ > 0 : text.empty())) return false;

  Bytes bytes = text.substr(0, end);
  take(end == Bytes::npos ? text.size() : end + delimiter.size());
  if (std::exchange(is_in_object_, false)) {
    joined_lines_ =
        std::exchange(dropped_lines_, 0) + std::ranges::count(bytes.substr(0, bytes.size() - 1), '\n');
    count_ += joined_lines_;
  }
  if (framing_.kind == Framing::Kind::lines && end != Bytes::npos && bytes.ends_with('\r'))
    bytes.remove_suffix(1);
  const int64_t size = dropped_ + std::ssize(bytes);
  item = dropped_ > 0 || bytes.size() > max_bytes_ ? Item{std::nullopt, size} : Item{bytes};
  position_ += std::exchange(dropped_, 0);
  searched_ = 0;
  return true;
}

bool Splitter::next_sized(Item& item) {
  const int64_t skipped = std::min(to_skip_, std::ssize(rest()));
  to_skip_ -= skipped;
  start_ += skipped;
  position_ += skipped;
  const Bytes bytes = rest();
  if (bytes.empty()) return false;

  const bool is_batch = framing_.kind == Framing::Kind::batches;
  const size_t prefix = is_batch ? 0 : sizeof(int32_t);
  if (bytes.size() >= (is_batch ? batch_prefix_bytes : prefix)) {
    if (const BatchCheck check = check_batch_prefix(bytes); is_batch && check != BatchCheck::good) {
      fail(ErrorCode::bad_input, "{}", describe(check));
    }
    const int64_t size =
        is_batch ? static_cast<int64_t>(claimed_batch_size(bytes)) : load_big_endian<int32_t>(bytes.data());
    if (size < -1) fail(ErrorCode::bad_input, "its length is {}; is the input really length-prefixed?", size);
    if (size == -1 || std::cmp_greater(size, max_bytes_)) {
      to_skip_ = std::max<int64_t>(size, 0);
      item = {std::nullopt, to_skip_};
      take(prefix);
      return true;
    }
    if (bytes.size() >= prefix + size) {
      item = {bytes.substr(prefix, size)};
      take(prefix + size);
      return true;
    }
  }
  if (ended_) fail(ErrorCode::bad_input, "the input ends in the middle of it, after {} bytes", bytes.size());
  return false;
}

}  // namespace klog
