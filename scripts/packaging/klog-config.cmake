# find_package(klog) gives the target klog::klog.
include("${CMAKE_CURRENT_LIST_DIR}/klog-targets.cmake")
