#include "libklog/broker/access/rule_words.h"

#include <array>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

/// The words for an enumeration's values from `first` on.
template <typename Enum, size_t count>
struct Vocabulary {
  Enum first;
  std::array<std::string_view, count> words;

  std::string_view word_for(Enum value) const {
    const auto index = static_cast<size_t>(static_cast<int>(value) - static_cast<int>(first));
    return index < count ? words.at(index) : unknown_word;
  }

  Enum parse(std::string_view word) const {
    for (size_t i = 0; i < count; ++i) {
      if (letters_of(word) == letters_of(words.at(i)))
        return static_cast<Enum>(static_cast<size_t>(first) + i);
    }
    fail(ErrorCode::invalid_argument, "{} is none of {}", quote(word), fmt::join(words, ", "));
  }

  static std::string letters_of(std::string_view word) {
    std::string letters = to_lower(word);
    std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_'; });
    return letters;
  }
};

constexpr Vocabulary<ResourceKind, 4> kinds{ResourceKind::topic,
                                            {"topic", "group", "cluster", "transactional-id"}};
constexpr Vocabulary<NamePattern, 2> patterns{NamePattern::literal, {"literal", "prefix"}};
constexpr Vocabulary<AccessOperation, 11> operations{
    AccessOperation::all,
    {"all", "read", "write", "create", "delete", "alter", "describe", "cluster-action", "describe-configs",
     "alter-configs", "idempotent-write"}};
constexpr Vocabulary<Permission, 2> permissions{Permission::deny, {"deny", "allow"}};

}  // namespace

std::string_view word_for(ResourceKind kind) { return kinds.word_for(kind); }
std::string_view word_for(NamePattern pattern) { return patterns.word_for(pattern); }
std::string_view word_for(AccessOperation operation) { return operations.word_for(operation); }
std::string_view word_for(Permission permission) { return permissions.word_for(permission); }

ResourceKind parse_resource_kind(std::string_view word) { return kinds.parse(word); }
NamePattern parse_name_pattern(std::string_view word) { return patterns.parse(word); }
AccessOperation parse_operation(std::string_view word) { return operations.parse(word); }
Permission parse_permission(std::string_view word) { return permissions.parse(word); }

std::span<const std::string_view> operation_words() { return operations.words; }

}  // namespace klog
