#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct EndTxnResponse {
  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  int64_t producer_id = -1;  ///< With `epoch`, what the producer's next transaction must use.
  int16_t epoch = -1;

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(producer_id, since(5));
    wire(epoch, since(5));
  }
};

struct EndTxnRequest {
  static constexpr Api api{26, "EndTxn", {0, 5}, 3};
  using Response = EndTxnResponse;
  /// From this version on, the request raises the producer's epoch.
  static constexpr int16_t first_transaction_v2_version = 5;

  std::string transactional_id = {};
  int64_t producer_id = -1;
  int16_t epoch = -1;
  bool commits = false;

  void describe(Wire& wire) {
    wire(transactional_id);
    wire(producer_id);
    wire(epoch);
    wire(commits);
  }
};

}  // namespace klog
