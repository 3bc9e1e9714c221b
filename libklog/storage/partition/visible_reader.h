#pragma once

#include <optional>

#include "libklog/storage/partition/partition_reader.h"
#include "libklog/storage/partition/transaction_outcomes.h"

namespace klog {

enum class Isolation {
  committed,    ///< Leaves out aborted transactions, and waits at the first open one.
  uncommitted,  ///< Everything, to the end of the files.
};

/// A PartitionReader that gives only what a consumer may see. Control batches pass: they take up offsets.
class VisibleReader {
 public:
  VisibleReader(Partition partition, Isolation isolation, ReadEvents events);

  void seek(Offset offset);
  std::optional<FetchedBatch> next();
  Offset position() const { return reader_.position(); }
  Damage as_damage(const Batch& batch, std::string cause) const {
    return reader_.as_damage(batch, std::move(cause));
  }
  void rest();

  const Partition& partition() const { return reader_.partition(); }

 private:
  Isolation isolation_;
  bool skips_damage_;
  PartitionReader reader_;
  std::optional<TransactionOutcomes> outcomes_;
};

}  // namespace klog
