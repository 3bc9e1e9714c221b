#pragma once

#include <optional>

#include "libklog/base/byte_buffer.h"

namespace klog {

/// How wide the terminal behind `descriptor` is. Nothing if it is none, or does not say.
std::optional<int> terminal_columns(int descriptor);

bool stdout_is_terminal();

/// Appends data as a terminal may show it: printable, but with its tabs and newlines.
void append_for_terminal(Bytes data, ByteBuffer& out);

/// JSON escapes only the controls below the space. This turns the others into \uXXXX, which leaves the value
/// of a JSON text as it was.
ByteBuffer with_high_controls_escaped(Bytes text);

}  // namespace klog
