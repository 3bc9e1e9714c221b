#include "libklog/format/checkpoint.h"

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/format/envelope.h"

namespace klog {
namespace {

constexpr Envelope epochs_envelope{"KLGE", 1};

using Fields = std::vector<std::string_view>;

/// `take_entry` returns false for fields that are no entry. Kafka creates some checkpoints empty, and accepts
/// that.
template <typename TakeEntry>
void parse_entries(std::string_view text, TakeEntry take_entry) {
  if (text.empty()) return;
  if (text.ends_with('\n')) text.remove_suffix(1);
  const Fields lines = split(text, '\n');
  if (trim(lines[0]) != "0")
    fail(ErrorCode::damaged, "line 1: the version is {}, not 0", quote(trim(lines[0])));
  const auto count = lines.size() > 1 ? parse_integer<size_t>(trim(lines[1])) : std::nullopt;
  if (!count) fail(ErrorCode::damaged, "line 2: the number of entries is missing");
  for (size_t i = 2; i < lines.size(); ++i) {
    if (!take_entry(split(trim(lines[i]), ' ')))
      fail(ErrorCode::damaged, "line {}: {} is no entry", i + 1, quote(lines[i]));
  }
  if (*count != lines.size() - 2) {
    fail(ErrorCode::damaged, "line 2: {} entries are announced, but {} follow", *count, lines.size() - 2);
  }
}

}  // namespace

OffsetCheckpoint parse_offset_checkpoint(std::string_view text) {
  OffsetCheckpoint checkpoint;
  parse_entries(text, [&](const Fields& fields) {
    if (fields.size() != 3) return false;
    const auto partition = parse_integer<int32_t>(fields[1]);
    const auto offset = parse_integer<int64_t>(fields[2]);
    if (partition && offset) checkpoint[{std::string(fields[0]), *partition}] = Offset(*offset);
    return partition && offset;
  });
  return checkpoint;
}

std::string encode_offset_checkpoint(const OffsetCheckpoint& checkpoint) {
  std::string text = fmt::format("0\n{}\n", checkpoint.size());
  for (const auto& [id, offset] : checkpoint)
    text += fmt::format("{} {} {}\n", id.topic, id.partition, offset);
  return text;
}

std::vector<EpochStart> parse_epoch_checkpoint(std::string_view text) {
  std::vector<EpochStart> epochs;
  parse_entries(text, [&](const Fields& fields) {
    if (fields.size() != 2) return false;
    const auto epoch = parse_integer<int32_t>(fields[0]);
    const auto start = parse_integer<int64_t>(fields[1]);
    if (epoch && start) epochs.push_back({LeaderEpoch(*epoch), Offset(*start)});
    return epoch && start;
  });
  return epochs;
}

std::string encode_epoch_checkpoint(const std::vector<EpochStart>& epochs) {
  std::string text = fmt::format("0\n{}\n", epochs.size());
  for (const EpochStart& entry : epochs) text += fmt::format("{} {}\n", entry.epoch, entry.start);
  return text;
}

std::string seal_epoch_checkpoint(std::string_view text) { return epochs_envelope.wrap(text); }

std::string_view unseal_epoch_checkpoint(std::string_view file) {
  const auto text = epochs_envelope.unwrap(file);
  if (!text) fail(ErrorCode::damaged, "the checksum does not match");
  return *text;
}

}  // namespace klog
