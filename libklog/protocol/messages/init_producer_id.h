#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct InitProducerIdResponse {
  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  int64_t producer_id = -1;
  int16_t epoch = -1;

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(producer_id);
    wire(epoch);
  }
};

struct InitProducerIdRequest {
  static constexpr Api api{22, "InitProducerId", {0, 5}, 2};
  using Response = InitProducerIdResponse;

  std::optional<std::string> transactional_id = {};
  int32_t transaction_timeout_ms = 0;
  int64_t producer_id = -1;
  int16_t epoch = -1;

  void describe(Wire& wire) {
    wire(transactional_id);
    wire(transaction_timeout_ms);
    wire(producer_id, since(3));
    wire(epoch, since(3));
  }
};

}  // namespace klog
