#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libklog/base/timestamp.h"
#include "libklog/client/target.h"

namespace klog {

/// A transaction that has not ended in all of its partitions.
struct TransactionDescription {
  enum class State {
    ongoing,
    committing,  ///< It is decided, and some markers are still missing.
    aborting,
    hanging,  ///< It is open in a partition, but no coordinator and no writer will end it.
  };

  std::string id = {};  ///< The transactional id. A hanging transaction has none.
  int64_t producer_id = -1;
  int16_t epoch = -1;
  std::optional<int32_t> process = {};  ///< The id of the writer's process, if it is a live writer on a path.
  State state = State::ongoing;
  /// When it began. For a hanging transaction, the timestamp of its last record.
  std::optional<Timestamp> began = {};
  /// Its partitions, each with the offsets from its first record there to the log's end, which read_committed
  /// readers do not get. They are missing where it has written nothing yet, or where they cannot be seen.
  std::map<TopicPartition, std::optional<OffsetRange>> partitions = {};
};

/// Lists and aborts the open transactions of one target.
class TransactionAdmin {
 public:
  virtual ~TransactionAdmin() = default;

  /// Lists the transactions that have a partition which the target selects, in any order. Each comes with all
  /// its known partitions, but only the selected ones need have offsets. `unseen` is told of each partition
  /// that could not be looked at.
  virtual std::vector<TransactionDescription> list(const Notify& unseen) = 0;

  /// Aborts a transaction from list() that is not committing, and returns once it holds no reader back. Its
  /// writer's commit then fails. It is an ErrorCode::condition_failed if the transaction has committed first.
  virtual void abort(const TransactionDescription& transaction) = 0;
};

/// Makes the TransactionAdmin for a path or for a URL.
std::unique_ptr<TransactionAdmin> make_transaction_admin(FileSystem& fs, const Target& target,
                                                         const Notify& notify);

}  // namespace klog
