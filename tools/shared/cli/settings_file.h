#pragma once

#include "libklog/format/properties.h"

namespace klog {

/// A file for --config, in Java's syntax for properties. It may hold passwords. Each name in the result is in
/// lower case and safe to show: a line that begins with anything else is an ErrorCode::bad_input that gives
/// only its number.
Properties parse_settings_file(Bytes file);

}  // namespace klog
