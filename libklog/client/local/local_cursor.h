#pragma once

#include "libklog/client/consumer.h"

namespace klog {

class LocalCursor final : public Cursor {
 public:
  /// With `may_vanish`, a partition that is deleted ends with a notice instead of an error.
  LocalCursor(Partition partition, const ConsumerOptions& options, bool may_vanish);

  const Partition& partition() const { return reader_.partition(); }
  bool has_vanished() const { return vanished_; }
  /// Without it, the segment is opened again for each batch.
  void keep_file_open(bool keeps) { keeps_file_open_ = keeps; }

  const TopicPartition& id() const override { return partition().id(); }
  LogEnd find_end() override;
  Offset find_time(Timestamp time) override;
  void seek(Offset offset) override { reader_.seek(offset); }
  void resume(Offset offset) override { reader_.resume(offset); }
  std::optional<FetchedBatch> next() override;
  Offset position() const override { return reader_.position(); }
  void reject(const Batch& batch, const Error& cause) override;
  void rest() override { reader_.rest(); }
  bool rereads_cheaply() const override { return true; }

 private:
  template <typename Read>
  void unless_vanished(Read read);

  ReadEvents events_;
  VisibleReader reader_;
  bool may_vanish_;
  bool vanished_ = false;
  bool keeps_file_open_ = true;
};

}  // namespace klog
