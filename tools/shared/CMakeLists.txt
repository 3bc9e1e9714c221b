find_package(CLI11 REQUIRED)

klog_add_library(klog_tools)
target_link_libraries(klog_tools PUBLIC klog_client PRIVATE CLI11::CLI11)
set_source_files_properties(cli/tool.cpp PROPERTIES COMPILE_DEFINITIONS KLOG_VERSION="${PROJECT_VERSION}")
# Every tool uses one of these. In the unit of their folder, they would make every tool link all of it.
set_source_files_properties(input/input_file.cpp input/file_kind.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
