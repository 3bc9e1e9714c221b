klog_add_library(klog_base)
target_include_directories(klog_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(klog_base PUBLIC fmt::fmt Threads::Threads)
