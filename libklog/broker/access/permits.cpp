#include "libklog/broker/access/permits.h"

#include "libklog/base/escape.h"
#include "libklog/broker/access/operations.h"
#include "libklog/broker/access/rule_words.h"

namespace klog {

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
