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

Acks parse_acks(const std::string& text) {
  if (text == "0") return Acks::none;
  if (text == "1") return Acks::leader;
  if (text == "all" || text == "-1") return Acks::all;
  fail(ErrorCode::invalid_argument, "{} is not one of 0, 1, all", quote(text));
}

}  // namespace

Target AppendOptions::resolve_target() const {
  const auto refuse_if = [](bool is_wrong, std::string_view why) {
    if (is_wrong) fail(ErrorCode::invalid_argument, "{}", why);
  };
  if (is_url(target)) {
    refuse_if(has_sync_, "--sync is for paths; on a URL, use --acks");
    refuse_if(!source.name.empty(), "--source is for paths, as it keeps its place beside the log");
    refuse_if(sink.expected_offset.has_value(), "--expect-offset is for paths, as a server cannot check it");
    refuse_if(print_offsets && sink.acks == Acks::none,
              "with --acks 0, there are no offsets for --print-offsets");
  } else {
    refuse_if(has_acks_, "--acks is for URLs; on a path, use --sync");
  }
  return urls.to_write(target);
}

void AppendOptions::declare(Command& command) {
  command
      .argument("TARGET", "A topic (data/orders), one of its partitions (data/orders-2), or a URL.",
                store(target))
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
              [this](const std::string& text) {
                sink.sync = parse_sync_policy(text);
                has_sync_ = true;
              })
      .suggests({"exit", "batch", "never"});
  command
      .option("--acks", "0|1|all",
              "For URLs: wait for nobody, the leader, or all replicas in sync (default).",
              [this](const std::string& text) {
                sink.acks = parse_acks(text);
                has_acks_ = true;
              })
      .suggests({"0", "1", "all"});
  command.flag("--atomic", "Store all input in one transaction: all of it appears, or none of it.", atomic)
      .excludes({"--expect-offset", "--source", "--sync", "--acks", "--linger"});
  command
      .option("--expect-offset", "N",
              "Append all input in one piece if the partition's next offset is N; otherwise write nothing "
              "and exit 4.",
              store(sink.expected_offset, parse_offset))
      .excludes({"--keep-partition"});
  command.flag("--print-offsets",
               "Print PARTITION<TAB>OFFSET for each record, in input order, once it is as durable as --sync "
               "or --acks asks.",
               print_offsets);
  command
      .option("--source", "NAME",
              "Remember under NAME how far FILE is stored, and go on from there: each whole line exactly "
              "once, across crashes and log rotation.",
              store(source.name, parse_source_name))
      .excludes({"--whole", "--raw", "--expect-offset"});
  command.flag("-f,--follow", "With --source, wait for more lines.", source.follows).needs({"--source"});
  urls.declare(command);
  declare_verbose(command);

  command.epilogue = R"(
A missing topic is created. Lines in gzip, zstd, xz or bzip2 are decompressed.
Exit status 0 means that every record is on disk.

Examples:
  klog-append data/syslog < /var/log/syslog
  klog-append data/orders --partitions 8 --key-field /id -z zstd orders.jsonl
  klog-append data/orders --atomic -K : todays-orders.txt
  klog-append data/web --source nginx -f /var/log/nginx/access.log
)";
}

}  // namespace klog
