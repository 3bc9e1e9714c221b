#include "libklog/protocol/unserved.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace klog {
namespace {

/// What a request names, for a response that has an error for each of them and none for the whole.
struct Subjects {
  std::vector<std::string> groups = {};
  ByTopic<int32_t> partitions = {};
};

/// A structure of which only the first field matters here.
template <typename First, typename... Rest>
struct LeadingField {
  First first = {};
  std::tuple<Rest...> rest = {};

  void describe(Wire& wire) {
    wire(first);
    std::apply([&](Rest&... fields) { (wire(fields), ...); }, rest);
  }
};

Subjects read_groups(Wire& wire) {
  Subjects subjects;
  wire(subjects.groups);
  return subjects;
}

Subjects read_groups_with_topics(Wire& wire) {
  std::vector<LeadingField<std::string, std::optional<ByTopic<int32_t>>>> groups;
  wire(groups);
  Subjects subjects;
  for (auto& group : groups) subjects.groups.push_back(std::move(group.first));
  return subjects;
}

/// For the requests about a share group's state. `Rest` follows each partition's number.
template <typename... Rest>
Subjects read_share_partitions(Wire& wire) {
  std::string group;
  ByTopic<LeadingField<int32_t, Rest...>> topics;
  wire.name_topics_by_id({});
  wire(group);
  wire(topics);
  return {.partitions =
              answer_each(topics, [](const std::string& /*id*/, const auto& entry) { return entry.first; })};
}

using ShareStateBatches = std::vector<LeadingField<int64_t, int64_t, int8_t, int16_t>>;

struct UnservedApi {
  Api api;
  /// The response, with a letter for each field: the (e)rror, its (m)essage, and then zeros and empty values:
  /// (b)oolean, (i)nt32, (l)ong, (u)uid, (s)tring, b(y)tes, (a)rray, and a (n)ull structure. The request's
  /// (G)roups or (P)artitions each get the fields that follow, among them the (g)roup or the (p)artition.
  std::string_view fields;
  std::string_view feature;
  Subjects (*read_subjects)(Wire&) = nullptr;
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
    {{77, "ShareGroupDescribe", {0, 1}, 0}, "iGemgsiisai", "share groups", read_groups},
    {{78, "ShareFetch", {1, 1}, 0}, "iemiaa", "share groups"},
    {{79, "ShareAcknowledge", {1, 1}, 0}, "iemaa", "share groups"},
    {{80, "AddRaftVoter", {0, 0}, 0}, "iem", "KRaft quorum"},
    {{81, "RemoveRaftVoter", {0, 0}, 0}, "iem", "KRaft quorum"},
    {{83, "InitializeShareGroupState", {0, 0}, 0},
     "Ppem",
     "share groups",
     read_share_partitions<int32_t, int64_t>},
    {{84, "ReadShareGroupState", {0, 0}, 0}, "Ppemila", "share groups", read_share_partitions<int32_t>},
    {{85, "WriteShareGroupState", {0, 0}, 0},
     "Ppem",
     "share groups",
     read_share_partitions<int32_t, int32_t, int64_t, ShareStateBatches>},
    {{86, "DeleteShareGroupState", {0, 0}, 0}, "Ppem", "share groups", read_share_partitions<>},
    {{87, "ReadShareGroupStateSummary", {0, 0}, 0},
     "Ppemiil",
     "share groups",
     read_share_partitions<int32_t>},
    {{88, "StreamsGroupHeartbeat", {0, 0}, 0}, "iemsiiiiaaaaia", "streams groups"},
    {{89, "StreamsGroupDescribe", {0, 0}, 0}, "iGemgsiinai", "streams groups", read_groups},
    {{90, "DescribeShareGroupOffsets", {0, 0}, 0}, "iGgaem", "share groups", read_groups_with_topics},
    {{91, "AlterShareGroupOffsets", {0, 0}, 0}, "iema", "share groups"},
    {{92, "DeleteShareGroupOffsets", {0, 0}, 0}, "iema", "share groups"},
});

/// The answer for a whole request, for a group or for a partition.
struct UnservedAnswer {
  const UnservedApi* unserved = nullptr;
  std::string_view fields = {};
  std::string group = {};
  int32_t partition = 0;

  void describe(Wire& wire) const {
    for (const char letter : fields) write_field(wire, letter);
  }

  void write_field(Wire& wire, char letter) const {
    const auto write = [&](auto value) { wire(value); };
    switch (letter) {
      case 'e': return write(KafkaError::unsupported_version);
      case 'm':
        return write(
            fmt::format("klog has no {}, and does not serve {}", unserved->feature, unserved->api.name));
      case 'g': return write(group);
      case 'p': return write(partition);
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
};

void write_refusals(Wire& wire, const UnservedApi& unserved, const Subjects& subjects) {
  const size_t list = unserved.fields.find_first_of("GP");
  UnservedAnswer{&unserved, unserved.fields.substr(0, list)}.describe(wire);
  if (list == std::string_view::npos) return;
  const std::string_view fields = unserved.fields.substr(list + 1);
  if (unserved.fields[list] == 'G') {
    std::vector<UnservedAnswer> groups;
    groups.reserve(subjects.groups.size());
    for (const std::string& group : subjects.groups) groups.push_back({&unserved, fields, group});
    return wire(groups);
  }
  auto topics = answer_each(subjects.partitions, [&](const std::string& /*id*/, int32_t partition) {
    return UnservedAnswer{.unserved = &unserved, .fields = fields, .partition = partition};
  });
  wire.name_topics_by_id({});
  wire(topics);
}

}  // namespace

std::optional<ByteBuffer> refuse_unserved(const RequestHeader& header, Bytes rest) {
  const auto* unserved = std::ranges::find_if(unserved_apis, [&](const UnservedApi& one) {
    return one.api.key == header.key && one.api.versions.contains(header.version);
  });
  if (unserved == unserved_apis.end()) return std::nullopt;
  const bool is_flexible = unserved->api.is_flexible(header.version);
  Subjects subjects;
  if (unserved->read_subjects != nullptr) {
    Wire request(rest, header.version, is_flexible, max_request_elements);
    request.tagged_fields();
    subjects = unserved->read_subjects(request);
  }
  ByteBuffer out;
  out.put<int32_t>(header.correlation_id);
  Wire wire(out, header.version, is_flexible);
  wire.tagged_fields();
  write_refusals(wire, *unserved, subjects);
  wire.tagged_fields();
  return out;
}

}  // namespace klog
