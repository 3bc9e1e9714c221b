#pragma once

#include "libklog/broker/handlers/call.h"
#include "libklog/broker/quotas/quotas.h"
#include "libklog/protocol/messages/fetch.h"
#include "libklog/protocol/messages/produce.h"
#include "libklog/protocol/messages/replica_fetch.h"

// Holds clients to their quotas. The router calls throttle() between the authorization and the handler.
//
// No reply waits for a quota. It tells the client how long to pause, and the server reads nothing from that
// connection meanwhile. throttle() returns the response if the handler is not to run.

namespace klog {

std::optional<ProduceResponse> throttle(Quotas& quotas, Call<ProduceRequest>& call);
std::optional<FetchResponse> throttle(Quotas& quotas, Call<FetchRequest>& call);
/// A copy counts as a consumer. A cluster's followers have no quota.
std::optional<ReplicaFetchResponse> throttle(Quotas& quotas, Call<ReplicaFetchRequest>& call);

/// Other requests count for no quota.
template <typename Request>
std::optional<typename Request::Response> throttle(Quotas& /*quotas*/, Call<Request>& /*call*/) {
  return std::nullopt;
}

}  // namespace klog
