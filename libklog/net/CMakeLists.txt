pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(prometheus REQUIRED prometheus-cpp-core)
find_library(CIVETWEB civetweb REQUIRED)
find_library(CIVETWEB_CPP civetweb-cpp REQUIRED)

# Only its headers: security/openssl.h loads the library when it is needed.
pkg_check_modules(openssl REQUIRED openssl>=3)

klog_add_library(klog_net)
target_include_directories(klog_net SYSTEM PRIVATE ${openssl_INCLUDE_DIRS})
target_link_libraries(klog_net PUBLIC klog_protocol klog_storage PRIVATE PkgConfig::zmq ${CMAKE_DL_LIBS})
target_link_libraries(klog_net PRIVATE ${prometheus_LINK_LIBRARIES} ${CIVETWEB_CPP} ${CIVETWEB})
