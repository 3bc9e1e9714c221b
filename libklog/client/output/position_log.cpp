#include "libklog/client/output/position_log.h"

#include "libklog/base/scope_exit.h"
#include "libklog/client/admin.h"
#include "libklog/client/output/position_reader.h"
#include "libklog/format/batch_builder.h"
#include "libklog/storage/compaction/internal_compaction.h"

namespace klog {
namespace {

/// About as many as fill a segment.
constexpr int64_t writes_between_compactions = 3000;
constexpr size_t full_position_batch = 256 * kib;

std::unique_ptr<BatchSink> open_positions(FileSystem& fs, const Target& output, Transactions& transactions,
                                          const Notify& notify, int interrupt) {
  // Each worker reads the whole topic when it starts, so segments are as small as Kafka allows, and markers
  // do not stay for long.
  SinkOptions options{.new_topic = {.partitions = 1,
                                    .set = {{"cleanup.policy", "compact"},
                                            {"segment.bytes", "1048576"},
                                            {"delete.retention.ms", "600000"}}},
                      .notify = notify,
                      .interrupt = interrupt};
  if (output.cluster) {
    // A position must outlive the loss of a broker if its output does.
    best_effort("the server's default number of replicas applies instead", [&] {
      const auto admin = make_admin(fs, output, notify);
      const size_t replicas = admin->describe({output.topic, output.partition.value_or(0)}).replicas.size();
      if (replicas > 1) options.new_topic.replicas = static_cast<int16_t>(replicas);
    });
  }
  return transactions.make_sink(positions_beside(output), options);
}

}  // namespace

PositionLog::PositionLog(FileSystem& fs, const Target& output, Transactions& transactions, Notify notify,
                         int interrupt)
    : fs_(fs),
      target_(positions_beside(output)),
      notify_(std::move(notify)),
      sink_(open_positions(fs, output, transactions, notify_, interrupt)) {}

void PositionLog::write(std::span<const PositionChange> changes) {
  BatchBuilder batch;
  ByteBuffer scratch;
  const Timestamp now = wall_clock();
  for (const PositionChange& change : changes) {
    batch.add({.timestamp = now, .key = change.key, .value = NullableBytes(change.value)});
    if (batch.size() < full_position_batch && &change != &changes.back()) continue;
    sink_->write(0, batch.finish({}, scratch));
    batch.clear();
  }
  writes_until_compaction_ -= std::ssize(changes);
}

Offset PositionLog::write_alone(const PositionChange& change) {
  std::optional<Offset> last;
  sink_->on_acknowledged([&](int32_t /*partition*/, OffsetRange offsets) { last = offsets.start; });
  const ScopeExit forget([&] { sink_->on_acknowledged(nullptr); });
  write({&change, 1});
  sink_->settle();
  if (!last || *last < Offset(0))
    fail(ErrorCode::io, "{} has not told where it has stored a record", target_.path);
  return *last;
}

void PositionLog::maintain() {
  if (target_.cluster || writes_until_compaction_ > 0) return;
  writes_until_compaction_ = writes_between_compactions;
  const PartitionDirectory partition = LogDirectory(fs_, target_.log_directory).partition({target_.topic, 0});
  run_or_report(notify_, fmt::format("{} is not compacted", partition.directory()),
                [&] { compact_internal_partition(partition, sink_->settings(), notify_); });
}

}  // namespace klog
