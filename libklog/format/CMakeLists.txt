pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libisal liblz4 libxxhash libzstd snappy zlib)

# Only their headers: archives/member_decoder.cpp loads the libraries when it meets such a file.
find_package(LibLZMA REQUIRED)
find_package(BZip2 REQUIRED)

klog_add_library(klog_format)
target_link_libraries(klog_format PUBLIC klog_base PRIVATE PkgConfig::codecs ${CMAKE_DL_LIBS})
target_include_directories(klog_format SYSTEM PRIVATE ${LIBLZMA_INCLUDE_DIRS} ${BZIP2_INCLUDE_DIRS})
