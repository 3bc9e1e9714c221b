find_library(RE2 re2 REQUIRED)

klog_add_library(klog_coordinator)
target_link_libraries(klog_coordinator PUBLIC klog_replication PRIVATE ${RE2})
