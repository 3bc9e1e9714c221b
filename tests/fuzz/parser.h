#pragma once

#include <functional>
#include <string>
#include <vector>

#include "libklog/base/error.h"
#include "libklog/base/types.h"

namespace klog::test {

/// One of those that a fuzzer feeds. The first byte of an input picks it.
struct Parser {
  /// It may refuse its input with an Error. Any other exception is a finding.
  std::function<void(Bytes input)> feed;
  std::vector<std::string> seeds;
};

/// Each fuzzer defines it. Add at the end, or the saved inputs go to other parsers.
std::vector<Parser> make_parsers();

/// Ends the fuzzer with a finding unless it `holds`.
void require(bool holds, std::string_view property);

/// For a step that has no reason to refuse.
template <typename Action>
auto without_error(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    require(false, error.what());
    throw;
  }
}

/// `rewrite` decodes and encodes. What it has written must be readable, and be written the same again.
template <typename Rewrite>
void require_round_trip(Bytes input, Rewrite rewrite) {
  const std::string written = rewrite(input);
  require(without_error([&] { return rewrite(written); }) == written, "what is written reads back the same");
}

/// Takes a byte off the front, for a choice among `count`.
size_t take_choice(Bytes& input, size_t count);

/// A seed that begins with a choice.
inline std::string with_choice(size_t choice, Bytes rest) {
  return static_cast<char>(choice) + std::string(rest);
}

}  // namespace klog::test
