#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "libklog/base/byte_reader.h"
#include "libklog/format/batch.h"
#include "libklog/format/record.h"

namespace klog {

/// The type of the record in a control batch. Higher numbers belong to KRaft.
enum class ControlType : int16_t { abort = 0, commit = 1 };

inline ControlType control_type(const Record& record) {
  ByteReader key(record.key.value_or(""));
  key.get<int16_t>();  // The version: newer ones only add fields.
  return static_cast<ControlType>(key.get<int16_t>());
}

/// The control batch that ends a producer's transaction in one partition.
struct TransactionMarker {
  int64_t producer_id = -1;
  int16_t epoch = -1;
  ControlType type = ControlType::abort;
  int32_t coordinator_epoch = 0;

  bool operator==(const TransactionMarker&) const = default;
};

/// Returns a sealed batch with base offset 0.
std::string encode_marker(const TransactionMarker& marker, Timestamp time);
/// Returns nothing for a control batch that compaction has emptied. A record that cannot be decoded is an
/// ErrorCode::damaged.
std::optional<TransactionMarker> decode_marker(const Batch& batch);

/// Makes a v2 batch a part of the producer's transaction, and seals it.
void make_transactional(std::span<char> batch, const ProducerFields& producer);

}  // namespace klog
