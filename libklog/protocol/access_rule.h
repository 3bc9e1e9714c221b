#pragma once

#include <optional>
#include <string>

#include "libklog/protocol/wire.h"

// The entries of Kafka's access lists. `any` and `match` are only for filters.

namespace klog {

enum class ResourceKind : int8_t { any = 1, topic, group, cluster, transactional_id };

enum class NamePattern : int8_t {
  any = 1,
  match,    ///< All rules that apply to the name.
  literal,  ///< The name "*" stands for all.
  prefix,
};

enum class AccessOperation : int8_t {
  any = 1,
  all,
  read,
  write,
  create,
  remove,  ///< Kafka's Delete.
  alter,
  describe,
  cluster_action,
  describe_configs,
  alter_configs,
  idempotent_write,
};

enum class Permission : int8_t { any = 1, deny, allow };

/// Of the one resource of the kind `cluster`.
constexpr std::string_view cluster_resource = "kafka-cluster";
/// Before the name of a user, makes a principal.
constexpr std::string_view principal_prefix = "User:";

struct AccessRule {
  ResourceKind kind = ResourceKind::topic;
  std::string name = {};
  NamePattern pattern = NamePattern::literal;
  std::string principal = {};  ///< "User:alice", or "User:*".
  std::string host = "*";      ///< Or an IP address.
  AccessOperation operation = AccessOperation::all;
  Permission permission = Permission::allow;

  void describe(Wire& wire) {
    wire(kind);
    wire(name);
    wire(pattern);
    wire(principal);
    wire(host);
    wire(operation);
    wire(permission);
  }

  auto operator<=>(const AccessRule&) const = default;
};

struct RuleFilter {
  ResourceKind kind = ResourceKind::any;
  std::optional<std::string> name = {};
  NamePattern pattern = NamePattern::any;
  std::optional<std::string> principal = {};
  std::optional<std::string> host = {};
  AccessOperation operation = AccessOperation::any;
  Permission permission = Permission::any;

  void describe(Wire& wire) {
    wire(kind);
    wire(name);
    wire(pattern);
    wire(principal);
    wire(host);
    wire(operation);
    wire(permission);
  }
};

}  // namespace klog
