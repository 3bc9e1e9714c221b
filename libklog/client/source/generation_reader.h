#pragma once

#include <optional>
#include <string>

#include "libklog/base/utf8.h"
#include "libklog/client/source/checkpoint.h"
#include "libklog/client/source/content.h"
#include "libklog/client/source/zero_gaps.h"
#include "libklog/client/splitter.h"

namespace klog {

/// Reads a file that may grow or be truncated at any moment into a splitter, from a bookmark on.
class GenerationReader {
 public:
  /// `previous_length` is that of the generation before this one, or 0.
  GenerationReader(Content content, const Bookmark& from, const Framing& framing, int64_t previous_length);

  const Path& path() { return content_.file().path(); }
  const FileId& file_id() const { return file_id_; }
  Bytes head() const { return head_; }
  Content& content() { return content_; }
  Splitter& splitter() { return splitter_; }

  enum class Result {
    more,
    at_end,   ///< For now.
    changed,  ///< The file no longer holds what was read from it, so nothing was added to the splitter.
  };

  /// Adds a piece to the splitter. Drain that and call advance() before the next call. Text that breaks its
  /// encoding is an ErrorCode::bad_input, in the call after the one that gave the text before it.
  Result read();
  /// Moves `bookmark` to the splitter's boundary. Returns false if it is there already.
  bool advance(Bookmark& bookmark);

  /// How many bytes that have been read lie beyond the bookmark.
  int64_t held_back() const { return end_ - taken_.length; }
  /// Whether the file still holds what was read last.
  bool is_intact();
  /// So that no power cut leaves the file shorter than its bookmark.
  void sync();

 private:
  bool begin_text(Bytes start);
  bool holds(FilePosition position, Bytes bytes);
  bool read_piece();
  void add_to_splitter();

  Content content_;
  FileId file_id_;
  Splitter splitter_;
  std::string delimiter_;
  ZeroGaps gaps_;
  int64_t previous_length_;
  Fingerprint taken_;
  int64_t items_;

  FilePosition end_;        ///< Of what has been read.
  std::string head_;        ///< The file's first bytes, as they were read.
  std::string recent_;      ///< The last piece, and as much before it as a fingerprint needs.
  bool was_changed_;        ///< Before it was opened here.
  size_t ahead_ = 0;        ///< So many of the last bytes of recent_ have not gone to the splitter yet.
  bool is_at_gap_ = false;  ///< They begin with a gap, and need no further piece.
  bool has_more_ = false;   ///< The last piece did not reach the file's end.

  std::optional<Bytes> mark_;  ///< The byte-order mark, once it is known.
  std::optional<TextDecoder> decoder_;
  bool is_bad_text_ = false;

  // What the splitter got last, and where that begins in the file and in the splitter's input.
  ByteBuffer text_;
  FilePosition text_in_file_;
  int64_t text_in_splitter_ = 0;
};

}  // namespace klog
