#include "libklog/base/random.h"

#include <unistd.h>

#include <cerrno>

#include "libklog/base/error.h"

namespace klog {

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  if (::getentropy(bytes.data(), count) != 0) fail_system(errno, "get", "random bytes");
  return bytes;
}

}  // namespace klog
