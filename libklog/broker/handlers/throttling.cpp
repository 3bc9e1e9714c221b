#include "libklog/broker/handlers/throttling.h"

#include "libklog/protocol/messages/client_quotas.h"

namespace klog {
namespace {

template <typename Request>
std::optional<Quotas::Account> quota_account(Quotas& quotas, std::string_view name,
                                             const Call<Request>& call) {
  return quotas.account_of(name, call.peer().user, call.header.client_id.value_or(""));
}

/// Returns the value for the response's throttle_ms.
int32_t charge_quota(Quotas& quotas, const Quotas::Account& account, int64_t bytes, Exchange& exchange) {
  const Duration pause = quotas.spend(account, bytes);
  if (pause > Duration(0)) exchange.throttle(deadline_after(pause));
  return static_cast<int32_t>(pause.count());
}

template <typename Response>
int64_t fetched_bytes_in(const Response& response) {
  int64_t bytes = 0;
  for (const auto& topic : response.topics) {
    for (const auto& partition : topic.partitions) {
      const Records& records = partition.records;
      bytes += records.span != nullptr ? records.span->size : std::ssize(records.bytes);
    }
  }
  return bytes;
}

/// A fetch gets a second's worth, or its first batch, so that the pauses are short and even.
template <typename Request>
void charge_for_response(Quotas& quotas, const Quotas::Account& account, Call<Request>& call) {
  call.request.max_bytes = static_cast<int32_t>(std::min<int64_t>(call.request.max_bytes, account.rate));
  // The call keeps the exchange alive for as long as its amendments.
  call.amendments.push_back(
      [&quotas, account, exchange = call.exchange.get()](typename Request::Response& response) {
        [[maybe_unused]] const int32_t pause_ms =
            charge_quota(quotas, account, fetched_bytes_in(response), *exchange);
        if constexpr (std::is_same_v<Request, FetchRequest>) response.throttle_ms = pause_ms;
      });
}

}  // namespace

std::optional<ProduceResponse> throttle(Quotas& quotas, Call<ProduceRequest>& call) {
  if (const auto account = quota_account(quotas, produce_quota, call)) {
    const auto bytes = static_cast<int64_t>(call.exchange->request().size());
    call.amendments.emplace_back([pause_ms = charge_quota(quotas, *account, bytes, *call.exchange)](
                                     ProduceResponse& response) { response.throttle_ms = pause_ms; });
  }
  return std::nullopt;
}

std::optional<FetchResponse> throttle(Quotas& quotas, Call<FetchRequest>& call) {
  const auto account = quota_account(quotas, fetch_quota, call);
  if (!account) return std::nullopt;
  charge_for_response(quotas, *account, call);
  // A new connection has not paused, and begins with a full fetch. As in Kafka, that gets no partitions.
  const bool is_full = call.request.session_epoch == no_session_epoch || call.request.session_epoch == 0;
  if (!is_full || !quotas.is_overdrawn(*account)) return std::nullopt;
  // Only a pause tells the client why the response is empty, and the debt may end before the reply.
  call.amendments.emplace_back(
      [](FetchResponse& response) { response.throttle_ms = std::max(response.throttle_ms, 1); });
  return FetchResponse();
}

std::optional<ReplicaFetchResponse> throttle(Quotas& quotas, Call<ReplicaFetchRequest>& call) {
  if (call.request.replica_id >= 0) return std::nullopt;
  if (const auto account = quota_account(quotas, fetch_quota, call))
    charge_for_response(quotas, *account, call);
  return std::nullopt;
}

}  // namespace klog
