#include "libklog/format/partition_state.h"

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/format/envelope.h"

namespace klog {
namespace {

constexpr Envelope envelope{"KLGS", 1};

}  // namespace

std::string PartitionState::encode() const {
  ByteBuffer out;
  out.put<int64_t>(revision);
  out.put<int64_t>(generation);
  out.put<int64_t>(log_start.value);
  out.put<int64_t>(gaps_below.value);
  out.put<int64_t>(merged_below.value);
  out.put<int32_t>(leader_epoch.value);
  out.put<int8_t>(static_cast<int8_t>(role));
  out.put<int8_t>(sync_failed ? 1 : 0);
  out.put<int64_t>(clean_below.value);
  out.put<int64_t>(epoch_ms(compaction_due));
  out.put<int64_t>(merging.start.value);
  out.put<int64_t>(merging.end.value);
  std::string copy = envelope.wrap(out.view());
  copy.resize(copy_bytes);
  return copy;
}

std::optional<PartitionState> PartitionState::decode_copy(Bytes copy) {
  const auto payload = envelope.unwrap(copy);
  if (!payload) return std::nullopt;
  ByteReader reader(*payload);
  return PartitionState{
      .revision = reader.get<int64_t>(),
      .generation = reader.get<int64_t>(),
      .log_start = Offset(reader.get<int64_t>()),
      .gaps_below = Offset(reader.get<int64_t>()),
      .merged_below = Offset(reader.get<int64_t>()),
      .leader_epoch = LeaderEpoch(reader.get<int32_t>()),
      .role = static_cast<Role>(reader.get<int8_t>()),
      .sync_failed = reader.get<int8_t>() != 0,
      .clean_below = Offset(reader.get<int64_t>()),
      .compaction_due = from_epoch_ms(reader.get<int64_t>()),
      .merging = {Offset(reader.get<int64_t>()), Offset(reader.get<int64_t>())},
  };
}

std::optional<PartitionState> PartitionState::decode(Bytes file) {
  std::optional<PartitionState> newest;
  for (size_t start = 0; start < std::min(file.size(), copies * copy_bytes); start += copy_bytes) {
    const auto copy = decode_copy(file.substr(start, copy_bytes));
    if (copy && (!newest || copy->revision > newest->revision)) newest = copy;
  }
  const bool never_written = !newest && file.find_first_not_of('\0') == Bytes::npos;
  return never_written ? PartitionState() : newest;
}

}  // namespace klog
