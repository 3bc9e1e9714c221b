#pragma once

#include <deque>
#include <list>
#include <mutex>
#include <set>

#include "libklog/base/doorbell.h"
#include "libklog/base/tasks/job.h"
#include "libklog/base/tasks/task_queue.h"
#include "libklog/client/remote/broker_link.h"
#include "libklog/metadata/store/metadata_cache.h"

namespace klog {

/// Connects to another broker of the cluster, as a broker. It may block for a few seconds.
using ConnectToPeer = std::function<BrokerLink(const BrokerRecord& broker)>;

/// Sends requests to the other brokers of a cluster. Each request has a connection to itself, so none waits
/// behind a slow one. It takes one thread while requests are under way, and up to three more to connect.
///
/// Any thread may call it. Call stop(), and then stop the executor, before destroying it.
class PeerRequests {
 public:
  /// Each lane has its own connections. So requests that wait for markers cannot keep those from being sent,
  /// and markers for a partition that is stuck do not hold up the others.
  enum class Lane { coordinators, markers, repeated_markers };

  PeerRequests(Executor& threads, MetadataCache& metadata, ConnectToPeer connect, Notify log);

  /// `done` gets nothing if the broker has not answered by the deadline. The request may then still arrive.
  /// `done` must not block, and is not called before this call returns.
  template <typename Request>
  void send(BrokerId broker, Lane lane, Request request, Deadline deadline,
            std::function<void(std::optional<typename Request::Response>)> done) {
    const auto response = std::make_shared<std::optional<typename Request::Response>>();
    submit({broker, lane},
           {deadline,
            [request = std::move(request), deadline](BrokerLink& link) {
              link.send(request, std::chrono::ceil<Duration>(deadline - steady_now()));
            },
            [response](BrokerLink& link) { return (*response = link.try_receive<Request>()).has_value(); },
            [response, done = std::move(done)] { done(std::move(*response)); }});
  }

  /// Requests that are under way get no answer.
  void stop();

 private:
  using Destination = std::pair<BrokerId, Lane>;

  struct Call {
    Deadline deadline;
    std::function<void(BrokerLink&)> send;
    std::function<bool(BrokerLink&)> try_receive;
    std::function<void()> answer;
  };
  struct IdleLink {
    BrokerLink link;
    Deadline closes_at;
  };
  struct BusyLink {
    BrokerLink link;
    Call call;
  };
  struct Route {
    std::deque<Call> waiting;
    std::list<BusyLink> busy;
    std::list<IdleLink> idle;  ///< The one that was used last comes last.
  };

  void submit(const Destination& destination, Call call);
  void wake();
  Deadline step();
  bool take_news();
  void receive_answers(Route& route);
  void send_waiting(Route& route);
  void connect(const Destination& destination);
  bool use_link(Route& route, const std::function<void()>& work);
  void answer(const Call& call);
  Deadline close_idle_links();

  MetadataCache& metadata_;
  const ConnectToPeer connect_;
  const Notify log_;
  TaskQueue threads_;

  std::mutex mutex_;  ///< For the next four members.
  std::vector<std::pair<Destination, Call>> submitted_;
  std::list<std::pair<Destination, std::optional<BrokerLink>>> connected_;
  std::optional<Doorbell> has_news_;  ///< Made at the first request, which a lone server never sends.
  bool is_stopping_ = false;

  // The rest belongs to the job.
  std::map<Destination, Route> routes_;
  std::set<BrokerId> connecting_;  ///< One attempt at a time, so that a silent broker takes one thread.
  Job job_;
};

}  // namespace klog
