#pragma once

#include <atomic>
#include <memory>

#include "libklog/broker/quotas/quota_budgets.h"
#include "libklog/broker/quotas/quota_table.h"
#include "libklog/storage/fs/file_stamp.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

class MetricsPage;

/// A server's quotas, from klog.quotas in its log directory, and what its clients have spent of them. Any
/// thread may call it.
class Quotas {
 public:
  /// The quota that holds for a request, and the budget that the request counts in.
  struct Account {
    QuotaBudgets::Key key;
    int64_t rate = 0;
  };

  /// A file that cannot be read is an error. If it becomes unreadable later, the log hears of it and the old
  /// content holds.
  Quotas(LogDirectory directory, Notify log);

  /// `name` is produce_quota or fetch_quota. Returns nothing for a client without such a quota.
  std::optional<Account> account_of(std::string_view name, const std::string& user,
                                    const std::string& client);
  /// Counts `bytes`, and returns for how long the client must pause.
  Duration spend(const Account& account, int64_t bytes);
  bool is_overdrawn(const Account& account);

  std::shared_ptr<const QuotaTable> table();
  /// Makes a change to the file count at once. Otherwise it counts within 100 ms.
  void look_again();

  void show(MetricsPage& page);

 private:
  void read_if_changed();

  const LogDirectory directory_;
  const Notify log_;
  QuotaBudgets budgets_;
  std::atomic<int64_t> throttled_produces_ = 0;
  std::atomic<int64_t> throttled_fetches_ = 0;

  std::mutex mutex_;  ///< It is never held while the file is read, so a slow disk delays only one request.
  std::shared_ptr<const QuotaTable> table_ = std::make_shared<QuotaTable>();
  FileStamp stamp_;
  Deadline next_look_ = {};
};

}  // namespace klog
