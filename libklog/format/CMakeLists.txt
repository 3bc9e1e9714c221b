pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libisal liblz4 libxxhash libzstd snappy zlib)

klog_add_library(klog_format)
target_link_libraries(klog_format PUBLIC klog_base PRIVATE PkgConfig::codecs)
