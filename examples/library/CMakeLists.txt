cmake_minimum_required(VERSION 3.16)
project(word-count LANGUAGES CXX)

find_package(klog 0.1 REQUIRED)

add_executable(word-count word_count.cpp)
target_link_libraries(word-count PRIVATE klog::klog)
