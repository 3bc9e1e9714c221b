#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct DescribeLogDirsResponse {
  struct Partition {
    int32_t partition = 0;
    int64_t bytes = 0;
    int64_t lag = 0;
    bool is_future = false;

    void describe(Wire& wire) {
      wire(partition);
      wire(bytes);
      wire(lag);
      wire(is_future);
    }
  };

  struct Directory {
    KafkaError error = KafkaError::none;
    std::string path = {};
    ByTopic<Partition> topics = {};
    int64_t total_bytes = -1;
    int64_t usable_bytes = -1;

    void describe(Wire& wire) {
      wire(error);
      wire(path);
      wire(topics);
      wire(total_bytes, since(4));
      wire(usable_bytes, since(4));
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::vector<Directory> directories = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error, since(3));
    wire(directories);
  }
};

struct DescribeLogDirsRequest {
  static constexpr Api api{35, "DescribeLogDirs", {0, 4}, 2};
  using Response = DescribeLogDirsResponse;

  std::optional<ByTopic<int32_t>> topics = {};  ///< Null asks for all.

  void describe(Wire& wire) { wire(topics); }
};

}  // namespace klog
