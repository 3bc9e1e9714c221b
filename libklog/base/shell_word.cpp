#include "libklog/base/shell_word.h"

#include <algorithm>

namespace klog {
namespace {

bool is_plain_in_shell(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') ||
         std::string_view("%+,-./:@_").find(letter) != std::string_view::npos;
}

}  // namespace

std::string shell_word(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, is_plain_in_shell)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

std::string shell_path(std::string_view path) {
  return shell_word(std::string(path.starts_with('-') ? "./" : "").append(path));
}

}  // namespace klog
