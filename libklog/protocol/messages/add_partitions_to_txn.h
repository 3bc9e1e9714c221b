#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct AddPartitionsToTxnResponse {
  struct Transaction {
    std::string transactional_id = {};
    ByTopic<PartitionOutcome> topics = {};

    void describe(Wire& wire) {
      wire(transactional_id);
      wire(topics);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::vector<Transaction> transactions = {};
  ByTopic<PartitionOutcome> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error, since(4));
    wire(transactions, since(4));
    wire(topics, until(3));
  }
};

/// A producer sends one transaction, in the fields at the top. A broker sends a list of `transactions`.
struct AddPartitionsToTxnRequest {
  static constexpr Api api{24, "AddPartitionsToTxn", {0, 5}, 3};
  using Response = AddPartitionsToTxnResponse;
  static constexpr int16_t first_broker_version = 4;

  struct Transaction {
    std::string transactional_id = {};
    int64_t producer_id = -1;
    int16_t epoch = -1;
    bool verify_only = false;  ///< Only asks whether the partitions have been added.
    ByTopic<int32_t> topics = {};

    void describe(Wire& wire) {
      wire(transactional_id);
      wire(producer_id);
      wire(epoch);
      wire(verify_only);
      wire(topics);
    }
  };

  std::vector<Transaction> transactions = {};
  std::string transactional_id = {};
  int64_t producer_id = -1;
  int16_t epoch = -1;
  ByTopic<int32_t> topics = {};

  void describe(Wire& wire) {
    wire(transactions, since(4));
    wire(transactional_id, until(3));
    wire(producer_id, until(3));
    wire(epoch, until(3));
    wire(topics, until(3));
  }
};

}  // namespace klog
