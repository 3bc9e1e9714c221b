#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct AddOffsetsToTxnResponse {
  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
  }
};

/// Adds the group's partition of __consumer_offsets to a transaction.
struct AddOffsetsToTxnRequest {
  static constexpr Api api{25, "AddOffsetsToTxn", {0, 4}, 3};
  using Response = AddOffsetsToTxnResponse;

  std::string transactional_id = {};
  int64_t producer_id = -1;
  int16_t epoch = -1;
  std::string group = {};

  void describe(Wire& wire) {
    wire(transactional_id);
    wire(producer_id);
    wire(epoch);
    wire(group);
  }
};

}  // namespace klog
