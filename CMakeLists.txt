cmake_minimum_required(VERSION 3.25)
project(klog VERSION 0.1.0 LANGUAGES CXX)

option(KLOG_TESTS "Build the unit tests" OFF)
option(KLOG_WERROR "Make warnings errors" OFF)
option(KLOG_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_options(-Wall -Wextra -Wpedantic -Wnon-virtual-dtor -Woverloaded-virtual)
if(KLOG_WERROR)
  add_compile_options(-Werror)
endif()
if(KLOG_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
add_link_options(-Wl,--as-needed)

find_program(CCACHE ccache)
if(CCACHE)
  # These let it cache what uses a precompiled header, and share that between checkouts.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)

# Adds a static library of all sources in and below the current directory. It shares one precompiled header.
function(klog_add_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  if(NOT name STREQUAL klog_base)
    target_precompile_headers(${name} REUSE_FROM klog_base)
  endif()
endfunction()

add_subdirectory(libklog)
add_subdirectory(tools)
add_subdirectory(man)
if(KLOG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
