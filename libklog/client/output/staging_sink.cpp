#include "libklog/client/output/staging_sink.h"

#include "libklog/base/random.h"
#include "libklog/client/forwarding_sink.h"

namespace klog {
namespace {

class StagingSink final : public ForwardingSink {
 public:
  StagingSink(BatchSink& real, StagedBatches& staged, bool has_markers)
      : real_(real), staged_(staged), has_markers_(has_markers) {}

  /// The real sink goes by the partitions' ends, which markers move too. Runs that each store one record and
  /// one marker would then leave out every other partition.
  int32_t round_robin_start() override {
    const int32_t start = real_.round_robin_start();  // It also finds the offline partitions.
    if (!has_markers_) return start;
    return static_cast<int32_t>(std::hash<std::string>()(random_bytes(sizeof(size_t))) %
                                topic().partition_count());
  }

  void on_acknowledged(Acknowledge /*acknowledge*/) override {
    fail(ErrorCode::unsupported, "staged batches have no offsets");
  }
  void write(int32_t partition, std::span<char> batch) override {
    staged_.add(partition, {batch.data(), batch.size()});
  }
  void settle() override {}
  int64_t stored() const override { return real_.stored(); }

 private:
  BatchSink& behind() const override { return real_; }

  BatchSink& real_;
  StagedBatches& staged_;
  bool has_markers_;
};

}  // namespace

std::unique_ptr<BatchSink> make_staging_sink(BatchSink& real, StagedBatches& staged, bool has_markers) {
  return std::make_unique<StagingSink>(real, staged, has_markers);
}

}  // namespace klog
