#pragma once

#include <map>

#include "libklog/base/tasks/executor.h"
#include "libklog/broker/access/access_control.h"
#include "libklog/broker/authorization/authorize_cluster.h"
#include "libklog/broker/authorization/authorize_groups.h"
#include "libklog/broker/authorization/authorize_topics.h"
#include "libklog/broker/authorization/authorize_transactions.h"
#include "libklog/broker/handlers/throttling.h"
#include "libklog/broker/metrics/broker_meter.h"

namespace klog {

/// Takes each request to its handler: it decodes the request on its route's queue, authorizes it, holds it
/// to its client's quota, and counts it. A request that is malformed closes its connection, and so does one
/// without a route that refuse_unserved() has no answer for. All routes are added before the first request.
class Router {
 public:
  /// Decides where and when a decoded request is served, and has `serve` run there. It must not block.
  template <typename Request>
  using Schedule = std::function<void(Call<Request>& call, Executor::Task serve)>;

  /// The router itself answers ApiVersions, with the routes that it has.
  Router(AccessControl& access, Quotas& quotas, MetadataCache& cache, bool creates_topics, BrokerMeter& meter,
         Executor& requests, Notify log);

  /// Has `handle(parts..., call)` run on `queue`. A handler returns its response, or keeps the call and
  /// replies later.
  template <typename Request, typename... Parts>
  void add(Executor& queue, Parts&... parts) {
    add_handler<Request>(queue, nullptr, handler_of<Request>(parts...));
  }
  template <typename Request, typename... Parts>
  void add(Schedule<Request> schedule, Parts&... parts) {
    add_handler<Request>(requests_, std::move(schedule), handler_of<Request>(parts...));
  }
  /// Adds a route that refuses each request that has been authorized.
  template <typename Request>
  void add_refusal(const Outcome& why) {
    add_handler<Request>(requests_, nullptr,
                         [why](Call<Request>& call) { call.reply(refusal_of(call.request, why)); });
  }

  /// A server's RequestHandler. It does not block.
  void take(std::shared_ptr<Exchange> exchange);

 private:
  struct Route {
    Api api;
    Executor* queue;
    std::function<void(const RequestHeader&, Bytes body, const std::shared_ptr<Exchange>&)> begin;
  };

  template <typename Request, typename... Parts>
  static auto handler_of(Parts&... parts) {
    return [&parts...](Call<Request>& call) {
      if constexpr (std::is_void_v<decltype(handle(parts..., std::move(call)))>) {
        handle(parts..., std::move(call));
      } else {
        call.reply(handle(parts..., call));
      }
    };
  }

  template <typename Request, typename Handler>
  void add_handler(Executor& queue, const Schedule<Request>& schedule, Handler handler) {
    const auto begin = [this, schedule, handler](const RequestHeader& header, Bytes body,
                                                 const std::shared_ptr<Exchange>& exchange) {
      Call<Request> call{decode_request<Request>(body, header.version), header, exchange};
      if (!schedule) return serve(call, handler);
      const auto kept = std::make_shared<Call<Request>>(std::move(call));
      schedule(*kept, [this, kept, handler] {
        const std::shared_ptr<Exchange> open = kept->exchange;  // The handler may take the call away.
        if (const auto error = error_from([&] { serve(*kept, handler); }))
          log_closing(open->peer(), Request::api.name, *error);
      });
    };
    routes_.insert({Request::api.key, {Request::api, &queue, begin}});
  }

  template <typename Request, typename Handler>
  void serve(Call<Request>& call, const Handler& handler) {
    authorization::Verdict<Request> refusal;
    if (access_.restricts(call.peer())) {
      call.permits = access_.permits_of(call.peer());
      refusal = authorization::authorize({*call.permits, cache_, creates_topics_}, call);
    }
    if (!refusal) refusal = throttle(quotas_, call);
    // This amendment comes last, so that it also counts the refusals that the authorization adds.
    call.amendments.push_back(
        [&meter = meter_, began = Latency::Clock::now()](const typename Request::Response& response) {
          meter.note_request(Request::api.name, began);
          for_each_error(response, [&](KafkaError error) { meter.note_error(Request::api.name, error); });
        });
    refusal ? call.reply(std::move(*refusal)) : handler(call);
  }

  void begin(const std::shared_ptr<Exchange>& exchange, const Route* route);
  void log_closing(const Peer& peer, std::string_view request, const Error& error) const;

  AccessControl& access_;
  Quotas& quotas_;
  MetadataCache& cache_;
  const bool creates_topics_;
  BrokerMeter& meter_;
  Executor& requests_;
  const Notify log_;
  std::map<int16_t, Route> routes_;
};

}  // namespace klog
