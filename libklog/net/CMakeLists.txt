pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)

klog_add_library(klog_net)
target_link_libraries(klog_net PUBLIC klog_protocol klog_storage PRIVATE PkgConfig::zmq)
