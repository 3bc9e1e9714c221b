#include "libklog/storage/topic/group_list.h"

#include <cstdint>
#include <set>

#include "libklog/base/error.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

std::string decode_listed_group(std::string_view text) {
  std::string group;
  while (!text.empty()) {
    const bool may_be_escape = text.size() >= 3 && text.front() == '%';
    const auto byte = may_be_escape ? parse_integer<uint8_t>(text.substr(1, 2), 16) : std::nullopt;
    group += byte ? static_cast<char>(*byte) : text.front();
    text.remove_prefix(byte ? 3 : 1);
  }
  return group;
}

/// These bytes mean nothing special in a list, a settings file or a shell's command.
bool needs_no_escape(char c) {
  constexpr std::string_view marks = "_-.:/@+";
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         marks.find(c) != std::string_view::npos;
}

}  // namespace

std::vector<std::string> parse_group_list(std::string_view text) {
  // Kafka's tools want a list in brackets.
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::set<std::string> groups;
  for (const std::string_view part : split(text, ',')) {
    if (!trim(part).empty()) groups.insert(decode_listed_group(trim(part)));
  }
  return {groups.begin(), groups.end()};
}

std::string encode_group_list(std::span<const std::string> groups) {
  std::string text;
  for (const std::string& group : groups) {
    if (!text.empty()) text += ',';
    for (const char c : group)
      text += needs_no_escape(c) ? std::string{c} : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return text;
}

}  // namespace klog
