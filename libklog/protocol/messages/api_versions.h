#pragma once

#include "libklog/protocol/api.h"

namespace klog {

/// The feature whose level 2 makes clients use the protocol that raises the epoch with each transaction.
constexpr std::string_view transaction_version_feature = "transaction.version";
/// The feature whose level 1 tells that groups may use the `consumer` protocol.
constexpr std::string_view group_version_feature = "group.version";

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

  struct SupportedFeature {
    std::string name = {};
    int16_t min_level = 0;  ///< Before version 4, Java's client fails on a 0.
    int16_t max_level = 0;

    void describe(Wire& wire) {
      wire(name);
      wire(min_level);
      wire(max_level);
    }
  };

  struct FinalizedFeature {
    std::string name = {};
    int16_t max_level = 0;
    int16_t min_level = 0;

    void describe(Wire& wire) {
      wire(name);
      wire(max_level);
      wire(min_level);
    }
  };

  KafkaError error = KafkaError::none;
  std::vector<Range> apis = {};
  int32_t throttle_ms = 0;
  std::optional<std::vector<SupportedFeature>> supported_features = {};
  std::optional<int64_t> finalized_features_epoch = {};  ///< The finalized features count only with an epoch.
  std::optional<std::vector<FinalizedFeature>> finalized_features = {};

  void describe(Wire& wire) {
    wire(error);
    wire(apis);
    wire(throttle_ms, since(1));
    wire.tagged(0, supported_features);
    wire.tagged(1, finalized_features_epoch);
    wire.tagged(2, finalized_features);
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
