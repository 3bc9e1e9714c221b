#include "libklog/client/dead_letter.h"

#include <algorithm>

namespace klog {

HeaderList without_dead_letter_headers(const Headers& headers) {
  HeaderList own;
  headers.for_each([&](const Header& header) {
    if (std::ranges::count(dead_letter_header::all, header.key) == 0) own.add(header);
  });
  return own;
}

}  // namespace klog
