# Runs during the installation, since a service names its program by a whole path and `cmake --install --prefix`
# may change that. `bindir` is given.
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY "${prefix}" NORMALIZE)
string(REPLACE "%" "%%" bindir "${bindir}")
file(READ "${CMAKE_CURRENT_LIST_DIR}/confinement.in" confinement)
string(STRIP "${confinement}" confinement)

foreach(name serve replicate mirror maintain)
  cmake_path(APPEND prefix lib/systemd/system/klog-${name}.service OUTPUT_VARIABLE unit)
  message(STATUS "Installing: $ENV{DESTDIR}${unit}")
  configure_file("${CMAKE_CURRENT_LIST_DIR}/klog-${name}.service.in" "$ENV{DESTDIR}${unit}" @ONLY
                 NO_SOURCE_PERMISSIONS)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${unit}")
endforeach()
