#include "libklog/client/tandem.h"

#include <algorithm>
#include <thread>

#include "libklog/base/scope_exit.h"
#include "libklog/base/units.h"

namespace klog {
namespace {

// Each stretch costs a thread and a batch or two that are read twice. Its bytes wait in memory.
constexpr int64_t stretch_bytes = 6 * mib;
constexpr int64_t max_stretch_bytes = 8 * mib;
constexpr int64_t first_stretch_offsets = 16'384;
constexpr int64_t max_stretch_offsets = 1'000'000;

/// The second thread's work.
class Forerunner {
 public:
  Forerunner(std::unique_ptr<Cursor> twin, const RenderingSink& sink)
      : twin_(std::move(twin)), stream_(*twin_, all_, no_deadline), sink_(sink) {}

  /// All of `stretch`, or a first part.
  void render(const std::stop_token& stop, OffsetRange stretch) {
    bytes_.clear();
    records_ = 0;
    covered_ = {stretch.start, stretch.start};
    has_failed_ = !succeeds([&] {
      stream_.skip_to(stretch.start);
      stream_.extend_to(stretch.end);
      while (std::ssize(bytes_) < max_stretch_bytes && !stop.stop_requested()) {
        const std::span<const Record> run = stream_.peek_run();
        if (run.empty()) break;
        sink_.render(stream_.id(), run, bytes_);
        records_ += std::ssize(run);
        covered_.end = run.back().offset + 1;
        stream_.pop(run.size());
      }
    });
  }

  Bytes bytes() const { return bytes_.view(); }
  int64_t records() const { return records_; }
  OffsetRange covered() const { return covered_; }
  bool has_failed() const { return has_failed_; }

 private:
  const RecordFilter all_;
  std::unique_ptr<Cursor> twin_;
  RecordStream stream_;
  const RenderingSink& sink_;
  ByteBuffer bytes_;
  int64_t records_ = 0;
  OffsetRange covered_;
  bool has_failed_ = false;
};

int64_t deliver_up_to(Offset end, RecordStream& stream, RecordSink& sink) {
  stream.extend_to(end);
  int64_t count = 0;
  for (auto run = stream.peek_run(); !run.empty(); run = stream.peek_run()) {
    sink.take(stream.id(), run);
    count += std::ssize(run);
    stream.pop(run.size());
  }
  return count;
}

int64_t next_stretch_offsets(const Forerunner& last) {
  if (last.bytes().empty()) return max_stretch_offsets;
  const int64_t offsets = last.covered().end - last.covered().start;
  return std::clamp<int64_t>(offsets * stretch_bytes / std::ssize(last.bytes()), 1, max_stretch_offsets);
}

}  // namespace

int64_t deliver_in_tandem(RecordStream& stream, RenderingSink& sink) {
  const Offset end = stream.range().end;
  int64_t offsets = first_stretch_offsets;
  const auto has_two_stretches = [&] { return end - stream.position() >= 2 * offsets; };
  // The log may begin much later than the range.
  if (!has_two_stretches() || stream.peek() == nullptr || !has_two_stretches()) return 0;
  auto twin = stream.cursor().twin();
  if (!twin) return 0;

  const ScopeExit restore([&] { stream.extend_to(end); });
  Forerunner forerunner(std::move(twin), sink);
  int64_t delivered = 0;
  for (; has_two_stretches() && !forerunner.has_failed(); offsets = next_stretch_offsets(forerunner)) {
    const Offset middle = stream.position() + offsets;
    std::jthread second(
        [&](const std::stop_token& stop) { forerunner.render(stop, {middle, middle + offsets}); });
    delivered += deliver_up_to(middle, stream, sink);
    if (!stream.is_finished()) break;
    second.join();
    if (forerunner.records() == 0) continue;
    sink.take_rendered(forerunner.bytes(), forerunner.records());
    delivered += forerunner.records();
    stream.skip_to(forerunner.covered().end);
  }
  return delivered;
}

}  // namespace klog
