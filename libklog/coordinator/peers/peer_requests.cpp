#include "libklog/coordinator/peers/peer_requests.h"

#include "libklog/base/wait_any.h"

namespace klog {
namespace {

constexpr size_t threads_for_peers = 4;
constexpr Duration idle_link_lifetime = std::chrono::minutes(1);

size_t most_links_of(PeerRequests::Lane lane) { return lane == PeerRequests::Lane::repeated_markers ? 4 : 8; }

}  // namespace

PeerRequests::PeerRequests(Executor& threads, MetadataCache& metadata, ConnectToPeer connect, Notify log)
    : metadata_(metadata),
      connect_(std::move(connect)),
      log_(std::move(log)),
      threads_(threads, threads_for_peers),
      job_(threads_, [this] { return step(); }) {}

void PeerRequests::submit(const Destination& destination, Call call) {
  const std::scoped_lock guard(mutex_);
  if (!has_news_) has_news_.emplace();
  submitted_.emplace_back(destination, std::move(call));
  wake();
}

/// The caller holds the mutex.
void PeerRequests::wake() {
  if (has_news_) has_news_->ring();
  job_.wake();
}

void PeerRequests::stop() {
  {
    const std::scoped_lock guard(mutex_);
    is_stopping_ = true;
    wake();
  }
  job_.stop();
}

Deadline PeerRequests::step() {
  while (take_news()) {
    std::vector<pollfd> awaited;
    WaitLimit limit{.interrupt = has_news_->descriptor()};
    for (auto& [destination, route] : routes_) {
      send_waiting(route);
      receive_answers(route);
      if (!route.waiting.empty() && !route.idle.empty()) {
        limit.deadline = steady_now();
      } else if (!route.waiting.empty() && route.busy.size() < most_links_of(destination.second)) {
        connect(destination);
      }
      for (const Call& call : route.waiting) limit.deadline = std::min(limit.deadline, call.deadline);
      for (const BusyLink& busy : route.busy) {
        busy.link.watch(awaited, limit.deadline);
        limit.deadline = std::min(limit.deadline, busy.call.deadline);
      }
    }
    const Deadline next_closing = close_idle_links();
    if (limit.deadline == no_deadline) return next_closing;
    wait_for_any(std::move(awaited), limit);
  }
  return no_deadline;
}

/// Returns false if the job is to stop.
bool PeerRequests::take_news() {
  std::unique_lock guard(mutex_);
  if (is_stopping_) return false;
  has_news_->silence();
  auto submitted = std::exchange(submitted_, {});
  auto connected = std::exchange(connected_, {});
  guard.unlock();
  for (auto& [destination, link] : connected) {
    connecting_.erase(destination.first);
    if (link) {
      routes_[destination].idle.push_back({std::move(*link), deadline_after(idle_link_lifetime)});
    } else {
      for (auto& [other, its_route] : routes_) {
        if (other.first != destination.first) continue;
        for (const Call& call : std::exchange(its_route.waiting, {})) answer(call);
      }
    }
  }
  for (auto& [destination, call] : submitted) routes_[destination].waiting.push_back(std::move(call));
  return true;
}

void PeerRequests::send_waiting(Route& route) {
  for (Call& call : std::exchange(route.waiting, {})) {
    if (has_passed(call.deadline)) {
      answer(call);
    } else if (route.idle.empty()) {
      route.waiting.push_back(std::move(call));
    } else if (!use_link(route, [&] { call.send(route.idle.back().link); })) {
      answer(call);
    } else {
      route.busy.push_back({std::move(route.idle.back().link), std::move(call)});
      route.idle.pop_back();
    }
  }
}

void PeerRequests::receive_answers(Route& route) {
  for (auto busy = route.busy.begin(); busy != route.busy.end();) {
    bool has_answer = false;
    const bool works = use_link(route, [&] { has_answer = busy->call.try_receive(busy->link); });
    if (works && !has_answer && !has_passed(busy->call.deadline)) {
      ++busy;
      continue;
    }
    if (has_answer) route.idle.push_back({std::move(busy->link), deadline_after(idle_link_lifetime)});
    answer(busy->call);
    busy = route.busy.erase(busy);
  }
}

void PeerRequests::connect(const Destination& destination) {
  if (!connecting_.insert(destination.first).second) return;
  threads_.run([this, destination] {
    std::optional<BrokerLink> link;
    try {
      const auto roster = metadata_.roster();
      if (const auto broker = roster->brokers.find(destination.first); broker != roster->brokers.end())
        link.emplace(connect_(broker->second));
    } catch (const std::exception& error) {  // libzmq's wrapper throws no Error.
      // Senders try again after a failure that may pass, and the cluster reports a broker that has gone.
      if (dynamic_cast<const RetriableError*>(&error) == nullptr) log_(error.what());
    }
    const std::scoped_lock guard(mutex_);
    connected_.emplace_back(destination, std::move(link));
    wake();
  });
}

/// Returns false if `work` fails. The broker may have started again, and then the idle links are dead too.
bool PeerRequests::use_link(Route& route, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    route.idle.clear();
    if (dynamic_cast<const RetriableError*>(&error) == nullptr) log_(error.what());
    return false;
  }
}

void PeerRequests::answer(const Call& call) {
  run_or_report(log_, "cannot act on another broker's answer", call.answer);
}

/// Returns when the next one is to close.
Deadline PeerRequests::close_idle_links() {
  Deadline next = no_deadline;
  for (auto& [destination, route] : routes_) {
    route.idle.remove_if([](const IdleLink& idle) { return has_passed(idle.closes_at); });
    if (!route.idle.empty()) next = std::min(next, route.idle.front().closes_at);
  }
  return next;
}

}  // namespace klog
