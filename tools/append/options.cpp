#include "tools/append/options.h"

#include "libklog/base/escape.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/completion.h"

namespace klog {
namespace {

SyncPolicy parse_sync_policy(const std::string& text) {
  if (text == "exit") return SyncPolicy::on_settle;
  if (text == "batch") return SyncPolicy::each_batch;
  if (text == "never") return SyncPolicy::never;
  fail(ErrorCode::invalid_argument, "{} is not one of exit, batch, never", quote(text));
}

std::string parse_source_name(const std::string& name) {
  CheckpointFile::check_name(name);
  return name;
}

void refuse_acks(const std::string& /*acks*/) {
  fail(ErrorCode::invalid_argument, "it is for URLs; on a path, use --sync");
}

}  // namespace

void AppendOptions::declare(Command& command) {
  command.argument("TARGET", "A topic (data/orders) or one of its partitions (data/orders-2).", store(target))
      .completes(complete_target);
  command.argument("FILE", "What to read. Default, and for -: standard input.", collect(files))
      .optional()
      .repeatable()
      .completes(complete_file);
  parser.declare(command);
  command.flag("--skip-bad", "Warn about a bad line and go on, instead of stopping.", skip_bad);

  command
      .option("-p,--partition", "N", "Put all records in this partition.",
              store(producer.partition, parse_partition_number))
      .excludes({"--keep-partition"});
  command
      .option("--partitioner", "NAME",
              "murmur2 (default, as Kafka's Java client), crc32 (as librdkafka) or round-robin.",
              store(producer.partitioning, parse_partitioning))
      .excludes({"-p", "--keep-partition"})
      .suggests({"murmur2", "crc32", "round-robin"});
  declare_topic_change(command, sink.new_topic, "Give a new topic N partitions.",
                       "Give a new topic this setting. Repeatable.");
  command.flag("--no-create", "Fail if the topic does not exist.", [this] { sink.create = false; });

  command
      .option("-z,--compression", "CODEC", "none, gzip, snappy, lz4 or zstd, with an optional :LEVEL.",
              store(producer.compression, parse_compression))
      .suggests({"none", "gzip", "snappy", "lz4", "zstd"});
  command.option("--batch-size", "SIZE", "Write a batch when it has this size. Default: 256K.",
                 store(producer.batch_bytes, parse_size));
  command.option("--linger", "DURATION", "Write a batch when it has waited this long. Default: 5ms.",
                 store(producer.linger, parse_duration));
  command
      .option("--sync", "WHEN", "exit (default: at the end, and once a second), batch or never.",
              store(sink.sync, parse_sync_policy))
      .suggests({"exit", "batch", "never"});
  command.option("--acks", "0|1|all", "For URLs. On a path, --sync says what is awaited.", refuse_acks)
      .suggests({"0", "1", "all"});
  command
      .option("--expect-offset", "N",
              "Append all input in one piece if the partition's next offset is N; otherwise write nothing "
              "and exit 4.",
              store(sink.expected_offset, parse_offset))
      .excludes({"--keep-partition"});
  command.flag(
      "--print-offsets",
      "Print PARTITION<TAB>OFFSET for each record, in input order, once it is as durable as --sync asks.",
      print_offsets);
  command
      .option("--source", "NAME",
              "Remember under NAME how far FILE is stored, and go on from there: each whole line exactly "
              "once, across crashes and log rotation.",
              store(source.name, parse_source_name))
      .excludes({"--whole", "--raw", "--expect-offset"});
  command.flag("-f,--follow", "With --source, wait for more lines.", source.follows).needs({"--source"});
  declare_verbose(command);

  command.epilogue = R"(
A missing topic is created. Exit status 0 means that every record is on disk.

Examples:
  klog-append data/syslog < /var/log/syslog
  klog-append data/orders --partitions 8 --key-field /id -z zstd orders.jsonl
  klog-append data/web --source nginx -f /var/log/nginx/access.log
)";
}

}  // namespace klog
