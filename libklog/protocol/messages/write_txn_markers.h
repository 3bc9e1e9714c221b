#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct WriteTxnMarkersResponse {
  struct Marker {
    int64_t producer_id = -1;
    ByTopic<PartitionOutcome> topics = {};

    void describe(Wire& wire) {
      wire(producer_id);
      wire(topics);
    }
  };

  std::vector<Marker> markers = {};

  void describe(Wire& wire) { wire(markers); }
};

/// Sent to the leaders of a transaction's partitions by its coordinator, or by an operator who aborts it.
struct WriteTxnMarkersRequest {
  static constexpr Api api{27, "WriteTxnMarkers", {1, 2}, 1};
  using Response = WriteTxnMarkersResponse;

  struct Marker {
    int64_t producer_id = -1;
    int16_t epoch = -1;
    bool commits = false;
    ByTopic<int32_t> topics = {};
    int32_t coordinator_epoch = -1;
    int8_t transaction_version = 0;  ///< 2 if the end of the transaction has raised `epoch`.

    void describe(Wire& wire) {
      wire(producer_id);
      wire(epoch);
      wire(commits);
      wire(topics);
      wire(coordinator_epoch);
      wire(transaction_version, since(2));
    }
  };

  std::vector<Marker> markers = {};

  void describe(Wire& wire) { wire(markers); }
};

}  // namespace klog
