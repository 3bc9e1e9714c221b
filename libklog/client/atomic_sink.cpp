#include "libklog/client/atomic_sink.h"

#include "libklog/client/forwarding_sink.h"
#include "libklog/client/staged_batches.h"
#include "libklog/client/transactions.h"

namespace klog {
namespace {

using namespace std::chrono_literals;

/// If this much has come from files within the time, the rest will follow about as fast as a spool could be
/// replayed. If it has come more slowly, the spool adds little to the whole time.
constexpr int64_t bytes_before_streaming = 2 * mib;
constexpr Duration time_before_streaming = 100ms;
/// A server may forget a transactional id that has been idle for long.
constexpr Duration life_of_init = 10min;

/// A killed writer holds a server's readers back until the timeout, so it is no longer than the size needs.
Duration timeout_for(int64_t bytes) {
  constexpr int64_t slowest_bytes_per_minute = 64 * mib;
  return std::min<Duration>(1min * (1 + bytes / slowest_bytes_per_minute), 15min);
}

class AtomicSink final : public ForwardingSink {
 public:
  AtomicSink(FileSystem& fs, Target target, SinkOptions options, std::optional<int64_t> file_bytes)
      : fs_(fs),
        target_(std::move(target)),
        options_(std::move(options)),
        may_stream_(file_bytes.has_value()) {
    // Compressed files grow. A server without transactions refuses now, before any input has been taken.
    constexpr int64_t likely_growth = 4;
    connect(timeout_for(likely_growth * file_bytes.value_or(0)));
    // $TMPDIR may be in memory, and the log's own disk must have room for the records anyway.
    Spool::OpenFile open_file;
    if (!target_.cluster) open_file = [this] { return fs_.open_scratch(target_.log_directory); };
    staged_.emplace(Spool(bytes_before_streaming, std::move(open_file)));
  }

  /// Markers take offsets too, so the partitions' ends do not tell whose turn it is.
  int32_t round_robin_start() override {
    return static_cast<int32_t>(std::hash<std::string>()(id_) % topic().partition_count());
  }

  void on_acknowledged(Acknowledge acknowledge) override {
    acknowledge_ = std::move(acknowledge);
    sink_->on_acknowledged(acknowledge_);
  }

  void write(int32_t partition, std::span<char> batch) override { write_all(partition, {&batch, 1}); }

  void write_all(int32_t partition, std::span<const std::span<char>> batches) override {
    const bool was_whole = std::exchange(is_whole_, false);
    for (; staged_ && !batches.empty(); batches = batches.subspan(1)) {
      const std::span<char> batch = batches.front();
      if (may_stream_ && staged_->bytes() + std::ssize(batch) > bytes_before_streaming) {
        may_stream_ = false;
        if (!has_passed(streaming_due_)) open_transaction();
      }
      if (!staged_) break;
      staged_->add(partition, Bytes(batch.data(), batch.size()));
    }
    if (!batches.empty()) sink_->write_all(partition, batches);
    is_whole_ = was_whole;
  }

  /// Nothing counts before the commit, which settles everything.
  void settle() override {}

  void finish() override {
    if (!std::exchange(is_whole_, false)) fail(ErrorCode::io, "a write has failed, so nothing is committed");
    if (staged_ && staged_->empty()) return;
    if (staged_) {
      if (const Duration timeout = timeout_for(staged_->bytes()); target_.cluster && timeout > timeout_)
        connect(timeout);
      open_transaction();
    }
    sink_->finish();
    abort_if_interrupted();
    transactions_->commit();
    stored_ = sink_->stored();
  }

  int64_t stored() const override { return stored_; }

 private:
  BatchSink& behind() const override { return *sink_; }

  void connect(Duration timeout) {
    auto transactions = make_transactions(
        fs_, target_, {.timeout = timeout, .notify = options_.notify, .interrupt = options_.interrupt});
    transactions->init(id_);
    auto sink = transactions->make_sink(target_, options_);
    if (sink_ && sink->topic().id != sink_->topic().id)
      fail(ErrorCode::not_found, "the topic {} was deleted", target_.topic);
    if (acknowledge_) sink->on_acknowledged(acknowledge_);
    sink_ = std::move(sink);
    transactions_ = std::move(transactions);
    timeout_ = timeout;
    init_due_ = deadline_after(life_of_init);
    streaming_due_ = deadline_after(time_before_streaming);
  }

  void open_transaction() {
    abort_if_interrupted();
    if (has_passed(init_due_)) transactions_->init(id_);
    transactions_->begin(id_);
    staged_->bytes() <= bytes_before_streaming ? sink_->write_together([&] { replay(); }) : replay();
    staged_.reset();
  }

  void replay() {
    int64_t since_last_look = 0;
    staged_->replay([&](int32_t partition, std::span<char> batch) {
      sink_->write_all(partition, {&batch, 1});
      since_last_look += std::ssize(batch);
      if (since_last_look < mib) return;
      since_last_look = 0;
      abort_if_interrupted();
    });
  }

  void abort_if_interrupted() const {
    if (wait_readable(-1, {Deadline(), options_.interrupt}) == WaitResult::interrupted)
      fail(ErrorCode::io, "interrupted before the commit");
  }

  FileSystem& fs_;
  const Target target_;
  const SinkOptions options_;
  const std::string id_ = unique_transactional_id();
  std::unique_ptr<Transactions> transactions_;
  std::unique_ptr<BatchSink> sink_;
  Acknowledge acknowledge_;
  Duration timeout_ = {};
  Deadline init_due_;
  bool may_stream_;
  Deadline streaming_due_;
  std::optional<StagedBatches> staged_;  ///< Until the transaction is open.
  bool is_whole_ = true;                 ///< No write has failed, and finish() has not been called.
  int64_t stored_ = 0;
};

}  // namespace

std::unique_ptr<BatchSink> make_atomic_sink(FileSystem& fs, const Target& target, const SinkOptions& options,
                                            std::optional<int64_t> file_bytes) {
  return std::make_unique<AtomicSink>(fs, target, options, file_bytes);
}

}  // namespace klog
