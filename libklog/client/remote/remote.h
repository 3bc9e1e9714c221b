#pragma once

#include "libklog/client/admin.h"
#include "libklog/client/batch_sink.h"
#include "libklog/client/group_admin.h"
#include "libklog/client/transaction_admin.h"
#include "libklog/client/transactions.h"

// The implementations of the client's interfaces for a URL. make_admin() and its like choose these.

namespace klog {

std::unique_ptr<Admin> make_remote_admin(const Target& target);
std::unique_ptr<BatchSink> make_remote_sink(const Target& target, const SinkOptions& options);
std::unique_ptr<Consumer> make_remote_consumer(const std::vector<Target>& targets,
                                               const ConsumerOptions& options);
std::unique_ptr<GroupConsumer> make_remote_group_consumer(const std::vector<Target>& targets,
                                                          const ConsumerOptions& options,
                                                          const GroupOptions& group);
std::unique_ptr<GroupAdmin> make_remote_group_admin(const Target& target);
std::unique_ptr<Transactions> make_remote_transactions(const Target& target,
                                                       const TransactionOptions& options);
std::unique_ptr<TransactionAdmin> make_remote_transaction_admin(const Target& target);

/// Whether the targets are URLs. Unless all are paths or all name one cluster, it is an
/// ErrorCode::invalid_argument.
bool are_remote(FileSystem& fs, const std::vector<Target>& targets);

}  // namespace klog
