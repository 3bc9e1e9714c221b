#include "libklog/broker/quotas/quotas.h"

#include "libklog/format/file_names.h"
#include "libklog/net/metrics/metrics_server.h"
#include "libklog/protocol/messages/client_quotas.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

constexpr Duration time_between_looks{100};

}  // namespace

Quotas::Quotas(LogDirectory directory, Notify log) : directory_(std::move(directory)), log_(std::move(log)) {
  read_if_changed();
}

std::optional<Quotas::Account> Quotas::account_of(std::string_view name, const std::string& user,
                                                  const std::string& client) {
  const auto match = table()->match(name, user, client);
  if (!match) return std::nullopt;
  const std::hash<std::string> hash;
  return Account{
      {name == fetch_quota, match->is_by_user ? hash(user) : 0, match->is_by_client ? hash(client) : 0},
      match->rate};
}

Duration Quotas::spend(const Account& account, int64_t bytes) {
  const Duration pause = budgets_.spend(account.key, account.rate, bytes, steady_now());
  if (pause > Duration(0)) ++(account.key.is_for_fetches ? throttled_fetches_ : throttled_produces_);
  return pause;
}

bool Quotas::is_overdrawn(const Account& account) {
  return budgets_.spend(account.key, account.rate, 0, steady_now()) > Duration(0);
}

std::shared_ptr<const QuotaTable> Quotas::table() {
  std::unique_lock guard(mutex_);
  if (const Deadline now = steady_now(); now >= next_look_) {
    next_look_ = now + time_between_looks;
    guard.unlock();
    look_again();
    guard.lock();
  }
  return table_;
}

void Quotas::look_again() {
  if (const auto error = error_from([&] { read_if_changed(); }))
    log_(fmt::format("{}; the former quotas still hold", error->what()));
}

/// If two threads read at once and the older content comes last, so does its stamp, and the next look mends
/// that.
void Quotas::read_if_changed() {
  const Path path = directory_.entry(file_name::quotas);
  const FileStamp fresh = FileStamp::of(directory_.fs(), path);
  if (const std::lock_guard guard(mutex_); fresh == stamp_) return;
  const std::string file = read_whole_file(directory_.fs(), path, OpenMode::read_through_link).value_or("");
  std::shared_ptr<const QuotaTable> decoded;
  const auto error = error_from([&] { decoded = std::make_shared<QuotaTable>(QuotaTable::decode(file)); });
  const std::lock_guard guard(mutex_);
  stamp_ = fresh;  // After an error too, since the same content would fail again.
  if (error) throw Error(*error);
  table_ = std::move(decoded);
}

void Quotas::show(MetricsPage& page) {
  const auto count = [&](const char* kind, int64_t requests) {
    page.counter({"throttled_requests_total", "Requests after which a client had to pause for its quota."},
                 {{"quota", kind}}, requests);
  };
  count("produce", throttled_produces_);
  count("fetch", throttled_fetches_);
}

}  // namespace klog
