# What `cmake --install` puts where, and the .deb. Nothing here fixes the prefix before the installation.
include(CMakePackageConfigHelpers)

set(root ${PROJECT_SOURCE_DIR})
set(share ${CMAKE_INSTALL_DATADIR})

get_directory_property(programs DIRECTORY ${root}/tools BUILDSYSTEM_TARGETS)
install(TARGETS ${programs})

# The library.
install(TARGETS libklog EXPORT klog INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${root}/libklog/api/include/ TYPE INCLUDE)
install(EXPORT klog NAMESPACE klog:: FILE klog-targets.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/klog)
write_basic_package_version_file(klog-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES klog-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/klog-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/klog)
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(klog.pc.in klog.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/klog.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Bash and fish load the file that is named after the command.
foreach(program IN LISTS programs)
  install(FILES ${root}/completions/klog.bash DESTINATION ${share}/bash-completion/completions RENAME ${program})
  install(FILES ${root}/completions/klog.fish DESTINATION ${share}/fish/vendor_completions.d RENAME ${program}.fish)
endforeach()
install(FILES ${root}/completions/_klog DESTINATION ${share}/zsh/site-functions)

# Laid out as in the checkout, so that the links between them hold.
install(FILES ${root}/README.md ${root}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${root}/docs ${root}/examples TYPE DOC USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${root}/man TYPE DOC FILES_MATCHING PATTERN *.[57].scd)

install(FILES systemd/klog.sysusers DESTINATION lib/sysusers.d RENAME klog.conf)
install(FILES systemd/klog-maintain.timer DESTINATION lib/systemd/system)
install(CODE "set(bindir [[${CMAKE_INSTALL_BINDIR}]])")
install(SCRIPT systemd/install-services.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The klog project" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kafka's commit log as a Unix toolkit")
set(CPACK_PACKAGE_DESCRIPTION "Small programs that append to topics, read them and keep them in order, with
no daemon and in Kafka's own files. It includes a server for Kafka's clients,
replication, and a C++ library with its headers.")
# With DESTDIR, the services learn the real prefix instead of the staging directory.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/arrange.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# dpkg-shlibdeps cannot see the libraries that are loaded on demand.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libbz2-1.0, liblzma5, libssl3, libzmq5, systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ca-certificates, jq, man-db, zookeeper")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
