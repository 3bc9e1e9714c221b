find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_executable(klog-tests)
if(KLOG_SANITIZE_THREADS)
  foreach(folder broker net support)
    klog_add_sources(klog-tests ${folder})
  endforeach()
else()
  klog_add_sources(klog-tests ${CMAKE_CURRENT_SOURCE_DIR})
endif()
target_link_libraries(klog-tests PRIVATE klog_tools klog_broker libklog GTest::gmock GTest::gtest_main rapidcheck)
# Tests spend their time in the library. Optimizing them would only triple the time to compile them.
target_compile_options(klog-tests PRIVATE -O0)
# The simulation and the file system in memory spend their time in their own code.
if(NOT KLOG_SANITIZE AND NOT KLOG_SANITIZE_THREADS)
  set_source_files_properties(cluster/simulation.cpp support/inode.cpp support/memory_file.cpp support/memory_file_system.cpp
                              PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# tests-bats/install.bats builds it as an outside project. This shows it to the linter.
add_executable(word-count EXCLUDE_FROM_ALL ../examples/library/word_count.cpp)
target_link_libraries(word-count PRIVATE libklog)

add_test(NAME unit COMMAND klog-tests)
