#include "tools/shared/output/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "libklog/base/escape.h"
#include "libklog/base/utf8.h"

namespace klog {

std::optional<int> terminal_columns(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

bool stdout_is_terminal() {
  static const bool is_terminal = ::isatty(STDOUT_FILENO) != 0;
  return is_terminal;
}

void append_for_terminal(Bytes data, ByteBuffer& out) {
  for (size_t end = data.find_first_of("\t\n"); end != Bytes::npos; end = data.find_first_of("\t\n")) {
    out.append(printable(data.substr(0, end)));
    out.append(data[end]);
    data.remove_prefix(end + 1);
  }
  out.append(printable(data));
}

ByteBuffer with_high_controls_escaped(Bytes text) {
  ByteBuffer out;
  while (!text.empty()) {
    const auto point = static_cast<uint8_t>(text.front()) >= 0x7f ? first_code_point(text) : std::nullopt;
    const Bytes letter = text.substr(0, point ? point->size : 1);
    if (point && printable(letter) != letter) {
      out.append(fmt::format("\\u{:04x}", static_cast<uint32_t>(point->code)));
    } else {
      out.append(letter);
    }
    text.remove_prefix(letter.size());
  }
  return out;
}

}  // namespace klog
