#pragma once

#include "libklog/protocol/access_rule.h"
#include "libklog/protocol/api.h"

namespace klog {

struct DescribeAclsResponse {
  struct Entry {
    std::string principal = {};
    std::string host = {};
    AccessOperation operation = AccessOperation::all;
    Permission permission = Permission::allow;

    void describe(Wire& wire) {
      wire(principal);
      wire(host);
      wire(operation);
      wire(permission);
    }
  };

  struct Resource {
    ResourceKind kind = ResourceKind::topic;
    std::string name = {};
    NamePattern pattern = NamePattern::literal;
    std::vector<Entry> entries = {};

    void describe(Wire& wire) {
      wire(kind);
      wire(name);
      wire(pattern);
      wire(entries);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::optional<std::string> message = {};
  std::vector<Resource> resources = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(message);
    wire(resources);
  }
};

struct DescribeAclsRequest {
  static constexpr Api api{29, "DescribeAcls", {1, 3}, 2};
  using Response = DescribeAclsResponse;

  RuleFilter filter = {};

  void describe(Wire& wire) { filter.describe(wire); }
};

struct CreateAclsResponse {
  struct Result {
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};

    void describe(Wire& wire) {
      wire(error);
      wire(message);
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Result> results = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(results);
  }
};

struct CreateAclsRequest {
  static constexpr Api api{30, "CreateAcls", {1, 3}, 2};
  using Response = CreateAclsResponse;

  std::vector<AccessRule> rules = {};

  void describe(Wire& wire) { wire(rules); }
};

struct DeleteAclsResponse {
  struct Removed {
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};
    AccessRule rule = {};

    void describe(Wire& wire) {
      wire(error);
      wire(message);
      rule.describe(wire);
    }
  };

  struct Result {
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};
    std::vector<Removed> removed = {};

    void describe(Wire& wire) {
      wire(error);
      wire(message);
      wire(removed);
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Result> results = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(results);
  }
};

struct DeleteAclsRequest {
  static constexpr Api api{31, "DeleteAcls", {1, 3}, 2};
  using Response = DeleteAclsResponse;

  std::vector<RuleFilter> filters = {};

  void describe(Wire& wire) { wire(filters); }
};

}  // namespace klog
