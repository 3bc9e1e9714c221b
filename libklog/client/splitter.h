#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/error.h"

namespace klog {

/// How an input is cut into items.
struct Framing {
  enum class Kind {
    lines,            ///< LF or CRLF ends each.
    delimited,        ///< Exactly `delimiter` ends each.
    length_prefixed,  ///< Each follows its length; -1 is a null.
    whole,            ///< The input is one.
    batches,          ///< Each is a record batch.
  };

  Kind kind = Kind::lines;
  std::string delimiter = "\n";
  /// For lines: one that is only "{" begins a pretty-printed object, and all lines of that are one item.
  bool joins_json_objects = false;

  /// "line", "record" or "batch", for messages.
  std::string_view noun() const;
  /// Whether compressed input is decompressed. The other kinds take the bytes as they are.
  bool unpacks() const { return kind == Kind::lines || kind == Kind::delimited; }
};

/// Like Bytes::find(), which for a single byte would compare what it has just found.
inline size_t find_delimiter(Bytes text, Bytes delimiter, size_t from = 0) {
  return delimiter.size() == 1 ? text.find(delimiter.front(), from) : text.find(delimiter, from);
}

/// Cuts bytes into items as they arrive. It holds no item that is over the limit, but only counts its bytes.
class Splitter {
 public:
  /// For an input that is resumed, `count` is how many items came before.
  Splitter(Framing framing, size_t max_bytes, int64_t count = 0)
      : framing_(std::move(framing)), max_bytes_(max_bytes), count_(count) {}

  struct Item {
    NullableBytes bytes;
    int64_t oversize = 0;  ///< For an item over the limit, its size; `bytes` is null then.
  };

  void set_max_bytes(size_t max_bytes) { max_bytes_ = max_bytes; }

  /// Append new input to it. That invalidates the items given out so far.
  ByteBuffer& make_room();
  void end_input() { ended_ = true; }

  /// False if no further item is complete. Input that has lost its framing is an ErrorCode::bad_input.
  bool next(Item& item);

  /// A shortcut for lines: fills the front of `lines` with the next ones, whatever their size, without moving
  /// on.
  std::span<Bytes> peek_lines(std::span<Bytes> lines) const;
  /// Moves past the first few of those.
  void pass_lines(std::span<const Bytes> lines);

  /// How many items have been given out. Each line of a joined object counts.
  int64_t count() const { return count_; }
  /// How many bytes of the input they took, delimiters included.
  int64_t position() const { return position_; }

  /// A place between two items.
  struct Boundary {
    int64_t position;  ///< In bytes.
    int64_t count;
  };
  /// Where reading could be resumed: after the last item that has arrived whole and was not refused.
  Boundary boundary() const {
    return is_refused_ || to_skip_ > 0 ? Boundary{last_start_, count_ - 1 - joined_lines_}
                                       : Boundary{position_, count_};
  }
  /// The item that next() gave out last has stopped the input.
  void refuse_last() { is_refused_ = true; }

  /// While the end of an item over the limit has not come: its bytes so far. Otherwise 0.
  int64_t oversize_so_far() const { return dropped_; }

  /// Whether the input so far has no LF but a CR in its middle, as a text from an old Mac has.
  bool has_only_cr_line_ends() const { return has_only_cr_; }

 private:
  Bytes rest() const { return buffer_.view().substr(start_); }
  void take(size_t size) {
    start_ += size;
    last_start_ = position_;
    position_ += static_cast<int64_t>(size);
    ++count_;
    joined_lines_ = 0;
  }

  bool begins_json_object() const;
  bool next_delimited(Item& item);
  bool next_sized(Item& item);

  Framing framing_;
  size_t max_bytes_;
  ByteBuffer buffer_;
  size_t start_ = 0;
  size_t searched_ = 0;  ///< So much of rest() holds no delimiter.
  int64_t dropped_ = 0;  ///< Of the oversized item that is being looked through for its end.
  int64_t to_skip_ = 0;  ///< Of the oversized item that has been given out.
  bool ended_ = false;
  bool is_refused_ = false;
  bool has_only_cr_ = false;
  int64_t count_;
  int64_t position_ = 0;
  int64_t last_start_ = 0;
  bool is_in_object_ = false;  ///< The next item is a pretty-printed object.
  int64_t dropped_lines_ = 0;  ///< The line ends among the bytes of such an object that were dropped.
  int64_t joined_lines_ = 0;   ///< The last item had so many lines after its first.
};

/// What to say of an input whose lines end in CR alone.
constexpr std::string_view only_cr_advice = "it has CR but no LF; to split at CR, use -D '\\r'";

/// Whether it is the fault of one item of input, so that all before it can still be stored.
inline bool is_bad_item(const Error& error) {
  return error.code() == ErrorCode::bad_input || error.code() == ErrorCode::too_large;
}

}  // namespace klog
