#include "libklog/broker/access/permits.h"

#include "libklog/base/escape.h"
#include "libklog/broker/access/rule_words.h"

namespace klog {
namespace {

std::vector<AccessOperation> operations_for(ResourceKind kind) {
  using enum AccessOperation;
  if (kind == ResourceKind::group) return {read, remove, describe};
  if (kind == ResourceKind::topic)
    return {read, write, create, remove, alter, describe, describe_configs, alter_configs};
  return {create, alter, describe, cluster_action, describe_configs, alter_configs, idempotent_write};
}

}  // namespace

bool Permits::grant(AccessOperation operation, ResourceKind kind, std::string_view name) const {
  if (has(operation, kind, name)) return true;
  (*log_)(fmt::format("denied {} from {} {} on the {}{}", quote(peer_->user), peer_->host,
                      word_for(operation), word_for(kind),
                      kind == ResourceKind::cluster ? "" : " " + quote(name)));
  return false;
}

int32_t Permits::operations_on(ResourceKind kind, std::string_view name) const {
  int32_t bits = 0;
  for (const AccessOperation operation : operations_for(kind)) {
    if (has(operation, kind, name)) bits |= 1 << static_cast<int>(operation);
  }
  return bits;
}

}  // namespace klog
