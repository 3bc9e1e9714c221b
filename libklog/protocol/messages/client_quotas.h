#pragma once

#include "libklog/protocol/api.h"

namespace klog {

// Kafka's words for whom a quota is for, and for what it limits.
constexpr std::string_view user_entity = "user";
constexpr std::string_view client_entity = "client-id";
constexpr std::string_view produce_quota = "producer_byte_rate";
constexpr std::string_view fetch_quota = "consumer_byte_rate";

/// A user or a client id. An entity has one of these parts, or both.
struct QuotaEntityPart {
  std::string type = {};
  std::optional<std::string> name = {};  ///< Null stands for the default.

  void describe(Wire& wire) {
    wire(type);
    wire(name);
  }
};

struct DescribeClientQuotasResponse {
  struct Value {
    std::string name = {};
    double value = 0;

    void describe(Wire& wire) {
      wire(name);
      wire(value);
    }
  };

  struct Entry {
    std::vector<QuotaEntityPart> entity = {};
    std::vector<Value> values = {};

    void describe(Wire& wire) {
      wire(entity);
      wire(values);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::optional<std::string> message = {};
  std::optional<std::vector<Entry>> entries = {};  ///< Null after an error.

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(message);
    wire(entries);
  }
};

struct DescribeClientQuotasRequest {
  static constexpr Api api{48, "DescribeClientQuotas", {0, 1}, 1};
  using Response = DescribeClientQuotasResponse;

  enum class Match : int8_t { by_name = 0, the_default = 1, any = 2 };

  /// Selects the entities that have such a part.
  struct Filter {
    std::string type = {};
    Match match = Match::any;
    std::optional<std::string> name = {};

    void describe(Wire& wire) {
      wire(type);
      wire(match);
      wire(name);
    }
  };

  std::vector<Filter> filters = {};
  bool is_strict = false;  ///< Leaves out the entities that have a part which no filter names.

  void describe(Wire& wire) {
    wire(filters);
    wire(is_strict);
  }
};

struct AlterClientQuotasResponse {
  struct Result {
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};
    std::vector<QuotaEntityPart> entity = {};

    void describe(Wire& wire) {
      wire(error);
      wire(message);
      wire(entity);
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Result> results = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(results);
  }
};

struct AlterClientQuotasRequest {
  static constexpr Api api{49, "AlterClientQuotas", {0, 1}, 1};
  using Response = AlterClientQuotasResponse;

  struct Change {
    std::string name = {};
    double value = 0;
    bool removes = false;

    void describe(Wire& wire) {
      wire(name);
      wire(value);
      wire(removes);
    }
  };

  struct Entry {
    std::vector<QuotaEntityPart> entity = {};
    std::vector<Change> changes = {};

    void describe(Wire& wire) {
      wire(entity);
      wire(changes);
    }
  };

  std::vector<Entry> entries = {};
  bool validate_only = false;

  void describe(Wire& wire) {
    wire(entries);
    wire(validate_only);
  }
};

}  // namespace klog
