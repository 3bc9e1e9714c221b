#include "libklog/group/group_name.h"

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/utf8.h"
#include "libklog/format/checksum.h"
#include "libklog/format/partitioner.h"

namespace klog {
namespace {

constexpr size_t max_name_bytes = INT16_MAX;
constexpr size_t max_spelled_bytes = 200;

bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

}  // namespace

void check_group_name(std::string_view group) {
  if (group.empty()) fail(ErrorCode::invalid_argument, "a group's name cannot be empty");
  if (group.size() > max_name_bytes)
    fail(ErrorCode::invalid_argument, "a group's name has at most {} bytes, not {}", max_name_bytes,
         group.size());
  for (std::string_view rest = group; !rest.empty();) {
    const auto letter = first_code_point(rest);
    if (!letter) fail(ErrorCode::invalid_argument, "{} is not a group's name: it is not UTF-8", quote(group));
    rest.remove_prefix(letter->size);
  }
}

std::string group_file_name(std::string_view group) {
  std::string name;
  for (const char c : group)
    name += is_plain(c) ? std::string{c} : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  if (name.size() <= max_spelled_bytes) return name;
  return fmt::format("{}~{:08x}{:08x}", name.substr(0, max_spelled_bytes), crc32c(group),
                     static_cast<uint32_t>(murmur2(group)));
}

}  // namespace klog
