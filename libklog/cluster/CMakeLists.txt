find_library(ZOOKEEPER zookeeper_mt REQUIRED)
pkg_check_modules(digests REQUIRED IMPORTED_TARGET libmd)

klog_add_library(klog_cluster)
target_link_libraries(klog_cluster PUBLIC klog_client PRIVATE ${ZOOKEEPER} PkgConfig::digests)
