#pragma once

#include <vector>

#include "libklog/protocol/access_rule.h"

namespace klog {

/// The operations that a request can need on a kind of resource.
inline std::vector<AccessOperation> operations_for(ResourceKind kind) {
  using enum AccessOperation;
  if (kind == ResourceKind::group) return {read, remove, describe};
  if (kind == ResourceKind::transactional_id) return {write, describe};
  if (kind == ResourceKind::topic)
    return {read, write, create, remove, alter, describe, describe_configs, alter_configs};
  return {create, alter, describe, cluster_action, describe_configs, alter_configs, idempotent_write};
}

/// The operations that Kafka reports on. It also has settings for groups, which klog lacks.
inline std::vector<AccessOperation> reported_operations(ResourceKind kind) {
  std::vector<AccessOperation> operations = operations_for(kind);
  if (kind == ResourceKind::group) {
    operations.push_back(AccessOperation::describe_configs);
    operations.push_back(AccessOperation::alter_configs);
  }
  return operations;
}

/// One bit for each of reported_operations().
inline int32_t all_operations_on(ResourceKind kind) {
  int32_t bits = 0;
  for (const AccessOperation operation : reported_operations(kind)) bits |= 1 << static_cast<int>(operation);
  return bits;
}

}  // namespace klog
