#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct ApiVersionsResponse {
  struct Range {
    int16_t key = 0;
    int16_t first = 0;
    int16_t last = 0;

    void describe(Wire& wire) {
      wire(key);
      wire(first);
      wire(last);
    }
  };

  KafkaError error = KafkaError::none;
  std::vector<Range> apis = {};
  int32_t throttle_ms = 0;

  void describe(Wire& wire) {
    wire(error);
    wire(apis);
    wire(throttle_ms, since(1));
  }
};

struct ApiVersionsRequest {
  static constexpr Api api{18, "ApiVersions", {0, 4}, 3};
  using Response = ApiVersionsResponse;

  std::string software_name = {};
  std::string software_version = {};

  void describe(Wire& wire) {
    wire(software_name, since(3));
    wire(software_version, since(3));
  }
};

}  // namespace klog
