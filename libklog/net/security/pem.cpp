#include "libklog/net/security/pem.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "libklog/base/descriptor.h"
#include "libklog/base/error.h"
#include "libklog/base/text.h"
#include "libklog/base/utf8.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

/// A key that is encrypted in the traditional way has lines like "Proc-Type: 4,ENCRYPTED" before its base64.
std::string normalize_pem_body(std::string body) {
  constexpr size_t letters_per_line = 64;
  std::ranges::replace(body, '\r', '\n');
  std::string strict;
  std::string base64;
  for (const std::string_view line : split(body, '\n')) {
    if (line.find(':') != std::string_view::npos) {
      strict += fmt::format("{}\n", trim(line));
    } else {
      // Blanks of other scripts, such as the no-break space of a web page, are dropped with those of ASCII.
      std::ranges::copy_if(line, std::back_inserter(base64),
                           [](uint8_t byte) { return byte > ' ' && byte < 0x80; });
    }
  }
  if (!strict.empty()) strict += '\n';
  for (size_t at = 0; at < base64.size(); at += letters_per_line)
    strict += base64.substr(at, letters_per_line) + '\n';
  return strict;
}

}  // namespace

std::string normalize_pem(std::string_view text) {
  constexpr std::string_view begin_mark = "-----BEGIN ";
  constexpr std::string_view dashes = "-----";
  std::string strict;
  for (size_t at = text.find(begin_mark); at != std::string_view::npos; at = text.find(begin_mark)) {
    // A block that has been commented out is not to be trusted again.
    const std::string_view before = text.substr(0, at);
    const bool is_comment = trim(before.substr(before.find_last_of("\r\n") + 1)).starts_with('#');
    text.remove_prefix(at + begin_mark.size());
    if (is_comment) continue;
    const std::string_view label = text.substr(0, text.find(dashes));
    const std::string end_mark = fmt::format("-----END {}-----", label);
    const size_t start = label.size() + dashes.size();
    const size_t end = text.find(end_mark, start);
    if (end == std::string_view::npos) fail(ErrorCode::bad_input, "a BEGIN line in it lacks its END line");
    strict += fmt::format("{}{}{}\n{}{}\n", begin_mark, label, dashes,
                          normalize_pem_body(std::string(text.substr(start, end - start))), end_mark);
    text.remove_prefix(end + end_mark.size());
  }
  return strict;
}

std::string read_pem_file(const std::string& path) {
  constexpr size_t piece_bytes = 64 * kib;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_system(errno, "open", path);
  ByteBuffer content;
  for (ssize_t count = -1; count != 0;) {
    count = ::read(file.get(), content.room(piece_bytes), piece_bytes);
    if (count < 0 && errno != EINTR) fail_system(errno, "read", path);
    content.commit(std::max<ssize_t>(count, 0));
    if (std::cmp_greater(content.size(), max_whole_file_bytes))
      fail(ErrorCode::too_large, "it is over {}", format_size(max_whole_file_bytes));
  }
  return normalize_pem(decode_text(content.view()));
}

}  // namespace klog
