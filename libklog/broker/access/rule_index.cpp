#include "libklog/broker/access/rule_index.h"

#include <algorithm>

namespace klog {
namespace {

bool is_about(const AccessRule& rule, const Peer& peer) {
  const std::string_view user = std::string_view(rule.principal).substr(principal_prefix.size());
  return (user == peer.user || user == "*") &&
         (rule.host == "*" || rule.host == canonical_address(peer.host));
}

bool covers(const AccessRule& rule, AccessOperation operation) {
  using enum AccessOperation;
  const AccessOperation given = rule.operation;
  if (given == all || given == operation) return true;
  if (rule.permission == Permission::deny) return false;
  if (operation == describe_configs) return given == alter_configs;
  return operation == describe && (given == read || given == write || given == remove || given == alter);
}

}  // namespace

RuleIndex::RuleIndex(AccessRules rules) : rules_(std::move(rules)) {
  for (const AccessRule& rule : rules_) {
    OfKind& of_kind = kinds_[rule.kind];
    const bool is_prefix = rule.pattern == NamePattern::prefix;
    (is_prefix ? of_kind.prefixes : of_kind.literals)[rule.name].push_back(&rule);
    if (is_prefix) of_kind.prefix_sizes.insert(rule.name.size());
  }
}

bool RuleIndex::allows(const Peer& peer, AccessOperation operation, ResourceKind kind,
                       std::string_view name) const {
  const auto of_kind = kinds_.find(kind);
  if (of_kind == kinds_.end()) return false;
  bool is_allowed = false;
  bool is_denied = false;
  const auto weigh = [&](const ByName& rules, std::string_view key) {
    const auto found = rules.find(key);
    if (found == rules.end()) return;
    for (const AccessRule* rule : found->second) {
      if (covers(*rule, operation) && is_about(*rule, peer))
        (rule->permission == Permission::deny ? is_denied : is_allowed) = true;
    }
  };
  weigh(of_kind->second.literals, name);
  weigh(of_kind->second.literals, "*");
  for (const size_t size : of_kind->second.prefix_sizes) {
    if (size <= name.size()) weigh(of_kind->second.prefixes, name.substr(0, size));
  }
  return is_allowed && !is_denied;
}

bool RuleIndex::allows_any(const Peer& peer, AccessOperation operation, ResourceKind kind) const {
  return std::ranges::any_of(rules_, [&](const AccessRule& rule) {
    // With a byte more, a prefix stands for the names that no other rule has singled out.
    return rule.kind == kind && is_about(rule, peer) &&
           allows(peer, operation, kind, rule.pattern == NamePattern::prefix ? rule.name + '\0' : rule.name);
  });
}

}  // namespace klog
