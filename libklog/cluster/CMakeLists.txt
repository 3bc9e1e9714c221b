find_library(ZOOKEEPER zookeeper_mt REQUIRED)

klog_add_library(klog_cluster)
target_link_libraries(klog_cluster PUBLIC klog_client PRIVATE ${ZOOKEEPER})
