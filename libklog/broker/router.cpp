#include "libklog/broker/router.h"

#include "libklog/base/endian.h"
#include "libklog/protocol/unserved.h"

namespace klog {
namespace {

ApiVersionsResponse::Range range_of(const Api& api) {
  return {api.key, api.versions.first, api.versions.last};
}

}  // namespace

Router::Router(AccessControl& access, Quotas& quotas, MetadataCache& cache, bool creates_topics,
               BrokerMeter& meter, Executor& requests, Notify log)
    : access_(access),
      quotas_(quotas),
      cache_(cache),
      creates_topics_(creates_topics),
      meter_(meter),
      requests_(requests),
      log_(std::move(log)) {
  add_handler<ApiVersionsRequest>(requests_, nullptr, [this](Call<ApiVersionsRequest>& call) {
    // Each client asks this first, and so finds what was changed before it started.
    access_.look_again(call.peer());
    quotas_.look_again();
    cache_.look_again();
    ApiVersionsResponse response;
    for (const auto& [key, route] : routes_) response.apis.push_back(range_of(route.api));
    // Java's producer then raises its epoch with each transaction. Other clients may keep the older protocol.
    const std::string transactions(transaction_version_feature);
    const std::string groups(group_version_feature);
    using Supported = ApiVersionsResponse::SupportedFeature;
    using Finalized = ApiVersionsResponse::FinalizedFeature;
    response.supported_features = std::vector{Supported{groups, 1, 1}, Supported{transactions, 1, 2}};
    response.finalized_features_epoch = 0;
    response.finalized_features = std::vector{Finalized{groups, 1, 1}, Finalized{transactions, 2, 2}};
    call.reply(std::move(response));
  });
}

void Router::take(std::shared_ptr<Exchange> exchange) {
  const Bytes request = exchange->request().view();
  const auto found = request.size() < sizeof(int16_t)
                         ? routes_.end()
                         : routes_.find(load_big_endian<int16_t>(request.data()));
  const Route* route = found == routes_.end() ? nullptr : &found->second;
  Executor& queue = route == nullptr ? requests_ : *route->queue;
  Executor::Task task = [this, exchange = std::move(exchange), route] { begin(exchange, route); };
  &queue == &requests_ ? queue.run_next(std::move(task)) : queue.run(std::move(task));
}

void Router::begin(const std::shared_ptr<Exchange>& exchange, const Route* route) {
  try {
    Bytes body = exchange->request().view();
    const RequestHeader header = RequestHeader::take(body);
    if (route == nullptr) {
      if (auto refusal = refuse_unserved(header, body)) return exchange->reply(std::move(*refusal), {});
      fail(ErrorCode::unsupported, "the key {} is not served", header.key);
    }
    if (route->api.versions.contains(header.version)) return route->begin(header, body, exchange);
    if (header.key != ApiVersionsRequest::api.key)
      fail(ErrorCode::unsupported, "version {} is not served", header.version);
    // A newer client learns, in the oldest form, which versions it may try.
    exchange->reply(encode_response<ApiVersionsRequest>(
                        {KafkaError::unsupported_version, {range_of(route->api)}}, 0, header.correlation_id),
                    {});
  } catch (const Error& error) {
    log_closing(exchange->peer(), route == nullptr ? "last" : route->api.name, error);
  }
}

/// The connection closes by itself, as its exchange is dropped without a reply.
void Router::log_closing(const Peer& peer, std::string_view request, const Error& error) const {
  log_(Notice::caused_by_peer(
      "closed a connection",
      fmt::format("closed a connection from {} after its {} request: {}", peer.host, request, error.what())));
}

}  // namespace klog
