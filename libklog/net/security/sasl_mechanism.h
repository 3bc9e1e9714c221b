#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace klog {

/// Those of SCRAM have their numbers in Kafka's protocol.
enum class SaslMechanism : int8_t { plain = 0, scram_sha_256 = 1, scram_sha_512 = 2 };

inline constexpr std::array<SaslMechanism, 2> scram_mechanisms{SaslMechanism::scram_sha_256,
                                                               SaslMechanism::scram_sha_512};

constexpr bool is_scram(SaslMechanism mechanism) {
  return mechanism == SaslMechanism::scram_sha_256 || mechanism == SaslMechanism::scram_sha_512;
}

/// "SCRAM-SHA-256"
std::string_view name_of(SaslMechanism mechanism);

/// In any letter case. An unknown one is an ErrorCode::invalid_argument.
SaslMechanism parse_sasl_mechanism(std::string_view name);

}  // namespace klog
