#pragma once

#include <string>

// Linking OpenSSL would slow the start of every tool, and most runs never need it. So it is loaded at its
// first use, and each of its functions is called as LIBSSL(SSL_new)(context).

namespace klog {

/// A library or a function that is missing is an ErrorCode::unsupported.
void* openssl_symbol(const char* name);

/// Why this thread's last call of OpenSSL has failed. It clears the record of that.
std::string take_openssl_error();

}  // namespace klog

// NOLINTNEXTLINE(*-macro-usage): it needs both the type and the text of a name
#define LIBSSL(function)                                                                           \
  ([] {                                                                                            \
    static const auto loaded = reinterpret_cast<decltype(&(function))>(openssl_symbol(#function)); \
    return loaded;                                                                                 \
  }())
