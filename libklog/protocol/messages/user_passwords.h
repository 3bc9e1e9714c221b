#pragma once

#include "libklog/protocol/api.h"

// A mechanism is 1 for SCRAM-SHA-256, and 2 for SCRAM-SHA-512.

namespace klog {

struct DescribeUserScramCredentialsResponse {
  struct Credential {
    int8_t mechanism = 0;
    int32_t iterations = 0;

    void describe(Wire& wire) {
      wire(mechanism);
      wire(iterations);
    }
  };

  struct Result {
    std::string user = {};
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};
    std::vector<Credential> credentials = {};

    void describe(Wire& wire) {
      wire(user);
      wire(error);
      wire(message);
      wire(credentials);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::optional<std::string> message = {};
  std::vector<Result> results = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(message);
    wire(results);
  }
};

struct DescribeUserScramCredentialsRequest {
  static constexpr Api api{50, "DescribeUserScramCredentials", {0, 0}, 0};
  using Response = DescribeUserScramCredentialsResponse;

  struct User {
    std::string name = {};

    void describe(Wire& wire) { wire(name); }
  };

  std::optional<std::vector<User>> users = {};  ///< Null or empty asks for all.

  void describe(Wire& wire) { wire(users); }
};

struct AlterUserScramCredentialsResponse {
  struct Result {
    std::string user = {};
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};

    void describe(Wire& wire) {
      wire(user);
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

struct AlterUserScramCredentialsRequest {
  static constexpr Api api{51, "AlterUserScramCredentials", {0, 0}, 0};
  using Response = AlterUserScramCredentialsResponse;

  struct Removal {
    std::string user = {};
    int8_t mechanism = 0;

    void describe(Wire& wire) {
      wire(user);
      wire(mechanism);
    }
  };

  struct Password {
    std::string user = {};
    int8_t mechanism = 0;
    int32_t iterations = 0;
    Blob salt = {};
    Blob salted_password = {};

    void describe(Wire& wire) {
      wire(user);
      wire(mechanism);
      wire(iterations);
      wire(salt);
      wire(salted_password);
    }
  };

  std::vector<Removal> removals = {};
  std::vector<Password> passwords = {};

  void describe(Wire& wire) {
    wire(removals);
    wire(passwords);
  }
};

}  // namespace klog
