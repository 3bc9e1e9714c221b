#include "libklog/protocol/unserved.h"

#include <algorithm>
#include <array>

namespace klog {
namespace {

struct UnservedApi {
  Api api;
  /// The response, with a letter for each field: the (e)rror, its (m)essage, and then zeros and empty values:
  /// (b)oolean, (i)nt32, (l)ong, (u)uid, (s)tring, b(y)tes, (a)rray, and a (n)ull structure.
  std::string_view fields;
  std::string_view feature;
};

constexpr auto unserved_apis = std::to_array<UnservedApi>({
    {{38, "CreateDelegationToken", {0, 2}, 2}, "esslllsyi", "delegation tokens"},
    {{38, "CreateDelegationToken", {3, 3}, 2}, "esssslllsyi", "delegation tokens"},
    {{39, "RenewDelegationToken", {0, 2}, 2}, "eli", "delegation tokens"},
    {{40, "ExpireDelegationToken", {0, 2}, 2}, "eli", "delegation tokens"},
    {{41, "DescribeDelegationToken", {0, 3}, 2}, "eai", "delegation tokens"},
    {{55, "DescribeQuorum", {0, 1}, 0}, "ea", "KRaft quorum"},
    {{55, "DescribeQuorum", {2, 2}, 0}, "emaa", "KRaft quorum"},
    {{57, "UpdateFeatures", {0, 1}, 0}, "iema", "features that can be changed"},
    {{57, "UpdateFeatures", {2, 2}, 0}, "iem", "features that can be changed"},
    {{64, "UnregisterBroker", {0, 0}, 0}, "iem", "KRaft quorum"},
    {{71, "GetTelemetrySubscriptions", {0, 0}, 0}, "ieuiaiiba", "client telemetry"},
    {{72, "PushTelemetry", {0, 0}, 0}, "ie", "client telemetry"},
    {{76, "ShareGroupHeartbeat", {0, 1}, 0}, "iemsiin", "share groups"},
    {{78, "ShareFetch", {1, 1}, 0}, "iemiaa", "share groups"},
    {{79, "ShareAcknowledge", {1, 1}, 0}, "iemaa", "share groups"},
    {{80, "AddRaftVoter", {0, 0}, 0}, "iem", "KRaft quorum"},
    {{81, "RemoveRaftVoter", {0, 0}, 0}, "iem", "KRaft quorum"},
    {{88, "StreamsGroupHeartbeat", {0, 0}, 0}, "iemsiiiiaaaaia", "streams groups"},
    {{91, "AlterShareGroupOffsets", {0, 0}, 0}, "iema", "share groups"},
    {{92, "DeleteShareGroupOffsets", {0, 0}, 0}, "iema", "share groups"},
});

void write_refusal_field(Wire& wire, char letter, const UnservedApi& unserved) {
  const auto write = [&](auto value) { wire(value); };
  switch (letter) {
    case 'e': return write(KafkaError::unsupported_version);
    case 'm':
      return write(fmt::format("klog has no {}, and does not serve {}", unserved.feature, unserved.api.name));
    case 'b': return write(false);
    case 'i': return write(int32_t{0});
    case 'l': return write(int64_t{0});
    case 'u': return write(Uuid());
    case 's': return write(std::string());
    case 'y': return write(Blob());
    case 'a': return write(std::vector<int32_t>());
    default: return write(int8_t{-1});
  }
}

}  // namespace

std::optional<ByteBuffer> refuse_unserved(const RequestHeader& header) {
  const auto* unserved = std::ranges::find_if(unserved_apis, [&](const UnservedApi& one) {
    return one.api.key == header.key && one.api.versions.contains(header.version);
  });
  if (unserved == unserved_apis.end()) return std::nullopt;
  ByteBuffer out;
  out.put<int32_t>(header.correlation_id);
  Wire wire(out, header.version, unserved->api.is_flexible(header.version));
  wire.tagged_fields();
  for (const char letter : unserved->fields) write_refusal_field(wire, letter, *unserved);
  wire.tagged_fields();
  return out;
}

}  // namespace klog
