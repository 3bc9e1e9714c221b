#pragma once

#include <optional>
#include <string>

#include "libklog/base/utf8.h"
#include "libklog/client/source/checkpoint.h"
#include "libklog/client/splitter.h"

namespace klog {

/// Reads a file that may grow or be truncated at any moment into a splitter, from a bookmark on.
class GenerationReader {
 public:
  GenerationReader(Content content, const Bookmark& from, const Framing& framing);

  const Path& path() { return content_.file().path(); }
  const FileId& file_id() const { return file_id_; }
  Bytes head() const { return head_; }
  Splitter& splitter() { return splitter_; }

  enum class Result {
    more,
    at_end,   ///< For now.
    broken,   ///< The same, where compressed data is cut off or damaged.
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
  void add_to_splitter(Bytes piece);

  Content content_;
  FileId file_id_;
  Splitter splitter_;
  Fingerprint taken_;
  int64_t items_;

  FilePosition end_;    ///< Of what has been read.
  std::string head_;    ///< The file's first bytes, as they were read.
  std::string recent_;  ///< The last piece, and as much before it as a fingerprint needs.
  bool was_changed_;    ///< Before it was opened here.

  std::optional<Bytes> mark_;  ///< The byte-order mark, once it is known.
  std::optional<TextDecoder> decoder_;
  bool skips_zeros_ = false;
  bool is_bad_text_ = false;

  // The last piece as the splitter got it, and where it begins in the file and in the splitter's input.
  ByteBuffer text_;
  FilePosition text_in_file_;
  int64_t text_in_splitter_ = 0;
};

}  // namespace klog
