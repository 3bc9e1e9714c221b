# The installed interface. The soname changes only with the namespace in include/klog/.
add_library(libklog SHARED)
klog_add_sources(libklog ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(libklog PROPERTIES
  OUTPUT_NAME klog
  EXPORT_NAME klog
  SOVERSION 1
  DEFINE_SYMBOL KLOG_BUILDING_LIBRARY
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(libklog PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(libklog INTERFACE cxx_std_17)
target_compile_definitions(libklog PRIVATE KLOG_VERSION="${PROJECT_VERSION}")
target_link_libraries(libklog PRIVATE klog_client)
target_link_options(libklog PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
