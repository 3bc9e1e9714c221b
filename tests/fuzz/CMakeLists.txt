set(fuzzers batches files wire text)

if(NOT KLOG_FUZZ)
  # So that clang-tidy knows how to read them.
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(klog_fuzz_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(klog_fuzz_sources PRIVATE klog_base)
  return()
endif()

# Above storage, the parsers are a small part of their layers, and the rest would take minutes to instrument.
# So only these files are linked, with their other calls left unresolved: a fuzzer that came to one would crash.
# GNU ld can do that only at a fixed address.
set(parsers
    libklog/broker/access/access_rules.cpp
    libklog/broker/access/rule_words.cpp
    libklog/broker/access/table_file.cpp
    libklog/broker/access/user_list.cpp
    libklog/broker/quotas/quota_table.cpp
    libklog/replication/partition/batch_admission.cpp
    libklog/protocol/api_error.cpp
    libklog/client/producer.cpp
    libklog/client/receipts.cpp
    libklog/client/record_rules.cpp
    libklog/client/source/checkpoint.cpp
    libklog/client/source/checkpoint_file.cpp
    libklog/client/source/fingerprint.cpp
    libklog/client/splitter.cpp
    libklog/client/target.cpp
    libklog/replication/fetcher/following.cpp
    libklog/metadata/model/cluster_view.cpp
    libklog/metadata/model/partition_record.cpp
    libklog/metadata/cluster/migration.cpp
    libklog/metadata/cluster/topic_pages.cpp
    libklog/metadata/cluster/zookeeper_address.cpp
    libklog/group/group_name.cpp
    libklog/group/roster.cpp
    libklog/net/client/jaas_config.cpp
    libklog/net/endpoint.cpp
    libklog/net/metrics/metrics_server.cpp
    libklog/net/security/curve_key.cpp
    libklog/net/security/openssl.cpp
    libklog/net/security/pem.cpp
    libklog/net/security/sasl_mechanism.cpp
    libklog/net/security/scram.cpp
    libklog/net/security/scram_credential.cpp
    libklog/net/server/frame_gate.cpp
    libklog/net/zmtp.cpp
    tests/support/checks.cpp
    tests/support/inode.cpp
    tests/support/logs.cpp
    tests/support/memory_file.cpp
    tests/support/memory_file_system.cpp
    tools/dump/record_meaning.cpp
    tools/shared/cli/command.cpp
    tools/shared/cli/common_options.cpp
    tools/shared/cli/help.cpp
    tools/shared/cli/parse.cpp
    tools/shared/cli/settings_file.cpp
    tools/shared/input/json_line.cpp
    tools/shared/input/json_record.cpp
    tools/shared/input/json_text.cpp
    tools/shared/input/record_parser.cpp
    tools/shared/output/json_writer.cpp
    tools/shared/output/record_format.cpp
    tools/shared/output/report.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
pkg_check_modules(fuzzed REQUIRED IMPORTED_TARGET libzmq)
add_library(klog_fuzzed STATIC appending.cpp driver.cpp mending.cpp ${parsers})
target_link_libraries(klog_fuzzed PUBLIC klog_protocol klog_storage PkgConfig::fuzzed)

foreach(fuzzer IN LISTS fuzzers)
  add_executable(fuzz-${fuzzer} ${fuzzer}.cpp)
  target_link_libraries(fuzz-${fuzzer} PRIVATE klog_fuzzed)
  target_link_options(fuzz-${fuzzer} PRIVATE -fsanitize=fuzzer -no-pie -Wl,--unresolved-symbols=ignore-all)
endforeach()
