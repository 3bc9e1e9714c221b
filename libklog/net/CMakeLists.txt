pkg_check_modules(prometheus REQUIRED prometheus-cpp-core)
find_library(CIVETWEB civetweb REQUIRED)
find_library(CIVETWEB_CPP civetweb-cpp REQUIRED)

# Only their headers: security/openssl.h and on_demand/libzmq.cpp load the libraries when they are needed.
pkg_check_modules(zmq REQUIRED libzmq>=4.3)
pkg_check_modules(openssl REQUIRED openssl>=3)

klog_add_library(klog_net)
target_include_directories(klog_net SYSTEM PRIVATE ${zmq_INCLUDE_DIRS} ${openssl_INCLUDE_DIRS})
target_link_libraries(klog_net PUBLIC klog_protocol klog_storage PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(klog_net PRIVATE ${prometheus_LINK_LIBRARIES} ${CIVETWEB_CPP} ${CIVETWEB})
