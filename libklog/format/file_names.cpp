#include "libklog/format/file_names.h"

#include <algorithm>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/random.h"
#include "libklog/base/text.h"
#include "libklog/base/units.h"

namespace klog {
namespace {

constexpr size_t offset_digits = 20;
constexpr size_t max_file_name_bytes = 255;
constexpr size_t max_topic_name_bytes = 249;
constexpr std::string_view doomed_ending = "-delete";
constexpr size_t doomed_tag_digits = 32;

bool is_topic_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '_' ||
         c == '-';
}

std::optional<std::string_view> topic_name_fault(std::string_view name) {
  if (name.empty()) return "it is empty";
  if (name == "." || name == "..") return "it names a directory";
  if (name.size() > max_topic_name_bytes) return "it is longer than 249 characters";
  if (!std::ranges::all_of(name, is_topic_letter))
    return "only ASCII letters, digits, '.', '_' and '-' are allowed";
  return std::nullopt;
}

}  // namespace

std::string segment_file_name(Offset base, std::string_view suffix) {
  return fmt::format("{:020}{}", base.value, suffix);
}

std::optional<SegmentFileName> parse_segment_file_name(std::string_view name) {
  const std::string_view digits = take_digits(name);
  const auto base = parse_integer<int64_t>(digits);
  if (digits.size() != offset_digits || !base || !name.starts_with('.')) return std::nullopt;
  if (Offset(*base) > Offset::max() - 4 * gib) return std::nullopt;  // Index entries would overflow.
  return SegmentFileName{Offset(*base), name};
}

std::optional<TopicPartition> parse_partition_name(std::string_view name) {
  const size_t dash = name.rfind('-');
  if (dash == std::string_view::npos || !is_topic_name(name.substr(0, dash))) return std::nullopt;
  const std::string_view digits = name.substr(dash + 1);
  const auto number = parse_integer<int32_t>(digits);
  if (!number || (digits.size() > 1 && digits.starts_with('0'))) return std::nullopt;
  return TopicPartition{std::string(name.substr(0, dash)), *number};
}

std::string doomed_partition_name(const TopicPartition& id) {
  std::string ending = fmt::format("-{}.", id.partition);
  for (const char byte : random_bytes(doomed_tag_digits / 2))
    ending += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  ending += doomed_ending;
  return id.topic.substr(0, max_file_name_bytes - ending.size()) + ending;
}

bool is_doomed_partition_name(std::string_view name) {
  const size_t dot = name.rfind('.');
  return name.ends_with(doomed_ending) && dot != std::string_view::npos &&
         name.size() - dot - 1 == doomed_tag_digits + doomed_ending.size() &&
         parse_partition_name(name.substr(0, dot));
}

bool is_topic_name(std::string_view name) { return !topic_name_fault(name); }

void check_topic_name(std::string_view name) {
  if (const auto fault = topic_name_fault(name)) {
    fail(ErrorCode::invalid_argument, "{} is not a topic name: {}", quote(name), *fault);
  }
}

}  // namespace klog
