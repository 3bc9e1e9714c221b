#include "libklog/net/security/sasl_mechanism.h"

#include <array>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

constexpr std::array<std::string_view, 3> names{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};

}  // namespace

std::string_view name_of(SaslMechanism mechanism) { return names.at(static_cast<size_t>(mechanism)); }

SaslMechanism parse_sasl_mechanism(std::string_view name) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (to_lower(name) == to_lower(names.at(i))) return static_cast<SaslMechanism>(i);
  }
  fail(ErrorCode::invalid_argument, "{} is none of {}", quote(name), fmt::join(names, ", "));
}

}  // namespace klog
