#pragma once

#include <list>
#include <map>
#include <set>

#include "libklog/client/remote/broker_link.h"
#include "libklog/net/exchange.h"
#include "libklog/net/lifeline.h"
#include "tests/simulation/runtime/scheduler.h"
#include "tests/simulation/world/trace.h"

namespace klog::test {

/// A broker's id, or one of the clients' machines.
using HostId = int32_t;

/// Connections between simulated machines. As with TCP, messages arrive in order or the connection is lost.
/// While the way is cut, they wait.
class Network {
 public:
  explicit Network(Trace& trace) : trace_(trace) {}

  static Endpoint address_of(HostId host) { return {Transport::zmq_tcp, "127.0.0.1", host}; }

  /// Gives the requests for `host` to `handler`, on threads of the calling thread's process.
  void listen(HostId host, std::string incarnation, RequestHandler handler);
  bool is_listening(HostId host, const std::string& incarnation) const;
  /// Ends the host's connections. After a power cut their other ends are not told, and must time out.
  void hang_up(HostId host, bool tells_peers);

  /// Connects the calling thread's process to a broker. Its timeouts are short, like all in the simulation.
  BrokerLink connect(HostId from, HostId to);

  LifelineFactory lifelines_from(HostId host);
  /// Closes the lifelines to the host in good order, as the end of its process does.
  void close_lifelines(HostId host);

  /// A firewall resets and refuses the connections in one direction. Each rejection needs its own admit().
  void reject(HostId from, HostId to);
  void admit(HostId from, HostId to) { rejections_.erase(rejections_.find({from, to})); }

  /// Stops the messages in one direction. Each cut needs its own mend().
  void cut(HostId from, HostId to) { cuts_.emplace(from, to); }
  void mend(HostId from, HostId to);

  /// Holds back the requests on the connections that the host has opened so far. New ones work.
  void stall(HostId from, Deadline until) { stalls_[from] = {steady_now(), until}; }

  struct Weather {
    Duration longest_delay{2};
    int loss_odds = 0;  ///< One message in so many is lost, and its connection with it. 0 is none.
  };
  void set_weather(const Weather& weather) { weather_ = weather; }
  /// How long a message takes now.
  Deadline::duration delay() const;

 private:
  class Connection;
  class ClientEnd;
  class ServedRequest;
  struct LifelineSocket;
  class SimulatedLifeline;

  struct Listener {
    std::string incarnation;
    RequestHandler handler;
    std::shared_ptr<Process> process;
    std::list<std::weak_ptr<Connection>> connections = {};
    std::vector<std::shared_ptr<LifelineSocket>> lifelines = {};
  };

  /// Waits for as long as a packet takes.
  void travel(HostId from, HostId to);

  Trace& trace_;
  std::map<HostId, Listener> listeners_;
  std::multiset<std::pair<HostId, HostId>> cuts_;
  std::multiset<std::pair<HostId, HostId>> rejections_;
  struct Stall {
    Deadline since;
    Deadline until;
  };
  std::map<HostId, Stall> stalls_;
  Weather weather_;
};

}  // namespace klog::test
