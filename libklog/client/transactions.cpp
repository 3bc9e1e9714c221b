#include "libklog/client/transactions.h"

#include "libklog/base/endian.h"
#include "libklog/base/random.h"

namespace klog {

std::string unique_transactional_id() {
  const auto draw = [] { return load_big_endian<uint64_t>(random_bytes(sizeof(uint64_t)).data()); };
  return fmt::format("{}{:016x}{:016x}", unique_id_prefix, draw(), draw());
}

}  // namespace klog
