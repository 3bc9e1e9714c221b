#pragma once

#include <thread>

namespace klog {

/// For the start of `main`, before any thread, in a program that passes large messages on. By default the C
/// library gives each such buffer back to the kernel, and the page faults of the next one cost several times
/// as much as filling it. This keeps them instead. While the result lives, what is free goes back every 10 s,
/// or the program would hold each page that it has ever used.
[[nodiscard]] std::jthread keep_buffers_for_reuse();

}  // namespace klog
