#include "tools/shared/cli/secrets.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "libklog/base/text.h"

namespace klog {

void wipe_secrets(std::span<char*> arguments) {
  constexpr auto secret_names = std::to_array<std::string_view>(
      {".password", "zookeeper.digest", "sasl.jaas.config", "ssl.key.pem", "ssl.keystore.key"});
  for (char* argument : arguments) {
    const std::string_view word = argument;
    // The name may follow its option in the same word, as in -Xsasl.password=x and --setting=NAME=x.
    for (size_t at = word.find('='); at != std::string_view::npos; at = word.find('=', at + 1)) {
      const std::string_view name = trim(word.substr(0, at));
      if (std::ranges::any_of(secret_names, [&](std::string_view end) { return name.ends_with(end); }))
        std::fill(argument + at + 1, argument + word.size(), '*');
    }
  }
}

}  // namespace klog
