#pragma once

#include <memory>

#include "libklog/base/error.h"
#include "libklog/broker/access/rule_index.h"

namespace klog {

/// What one peer may do, by the rules as they were when its request began. The peer and the log must outlive
/// it.
class Permits {
 public:
  /// Without rules, everything.
  Permits(const Peer& peer, std::shared_ptr<const RuleIndex> rules, const Notify& log)
      : peer_(&peer), rules_(std::move(rules)), log_(&log) {}

  bool has(AccessOperation operation, ResourceKind kind, std::string_view name = cluster_resource) const {
    return !rules_ || rules_->allows(*peer_, operation, kind, name);
  }
  bool has_for_any(AccessOperation operation, ResourceKind kind) const {
    return !rules_ || rules_->allows_any(*peer_, operation, kind);
  }

  /// As has(), for what the peer has asked to do: the log hears of a refusal.
  bool grant(AccessOperation operation, ResourceKind kind, std::string_view name = cluster_resource) const;

  /// One bit for each operation that it has, as Kafka reports them.
  int32_t operations_on(ResourceKind kind, std::string_view name = cluster_resource) const;

 private:
  const Peer* peer_;
  std::shared_ptr<const RuleIndex> rules_;
  const Notify* log_;
};

}  // namespace klog
