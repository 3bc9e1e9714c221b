#pragma once

#include "tests/fuzz/parser.h"

namespace klog::test {

/// klog-append from its command line to its batches. The input is words that each end in a zero byte, an
/// empty word, and the standard input.
Parser words_and_input();

}  // namespace klog::test
