klog_add_library(klog_base)
target_include_directories(klog_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(klog_base PUBLIC fmt::fmt Threads::Threads)
target_precompile_headers(klog_base PRIVATE
  <algorithm> <array> <chrono> <deque> <filesystem> <functional> <map> <memory> <optional> <set> <span> <string>
  <thread> <unordered_map> <vector> <fmt/format.h>)
