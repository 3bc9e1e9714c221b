#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct AlterReplicaLogDirsResponse {
  int32_t throttle_ms = 0;
  ByTopic<PartitionOutcome> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(topics);
  }
};

struct AlterReplicaLogDirsRequest {
  static constexpr Api api{34, "AlterReplicaLogDirs", {1, 2}, 2};
  using Response = AlterReplicaLogDirsResponse;

  struct Directory {
    std::string path = {};
    ByTopic<int32_t> topics = {};

    void describe(Wire& wire) {
      wire(path);
      wire(topics);
    }
  };

  std::vector<Directory> directories = {};

  void describe(Wire& wire) { wire(directories); }
};

}  // namespace klog
