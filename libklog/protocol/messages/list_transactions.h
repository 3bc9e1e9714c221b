#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct ListTransactionsResponse {
  struct Transaction {
    std::string transactional_id = {};
    int64_t producer_id = -1;
    std::string state = {};

    void describe(Wire& wire) {
      wire(transactional_id);
      wire(producer_id);
      wire(state);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::vector<std::string> unknown_states = {};  ///< The states in the request that the broker does not know.
  std::vector<Transaction> transactions = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(unknown_states);
    wire(transactions);
  }
};

/// Lists the transactional ids of one coordinator. A filter that is empty or negative passes all.
struct ListTransactionsRequest {
  static constexpr Api api{66, "ListTransactions", {0, 2}, 0};
  using Response = ListTransactionsResponse;

  std::vector<std::string> states = {};
  std::vector<int64_t> producer_ids = {};
  int64_t longer_than_ms = -1;
  std::optional<std::string> pattern = {};  ///< A regular expression for the whole id.

  void describe(Wire& wire) {
    wire(states);
    wire(producer_ids);
    wire(longer_than_ms, since(1));
    wire(pattern, since(2));
  }
};

}  // namespace klog
