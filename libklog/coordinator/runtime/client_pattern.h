#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace klog {

/// A client's regular expression, which must match a whole name. It has RE2's syntax, as in Kafka, and takes
/// linear time on any input. Any thread may use it, and copies share the compiled form.
class ClientPattern {
 public:
  /// An expression that is malformed or vast is an ApiError with invalid_regular_expression.
  explicit ClientPattern(const std::string& expression);

  bool matches(std::string_view name) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace klog
