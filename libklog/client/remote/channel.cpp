#include "libklog/client/remote/channel.h"

#include "libklog/client/remote/quiet_thread.h"

namespace klog {

Channel::Channel(const Endpoint& endpoint, const std::string& origin, const ClientOptions& options)
    : connected_(std::make_shared<Doorbell>()) {
  std::packaged_task<BrokerLink()> connect([=] { return BrokerLink(endpoint, origin, options); });
  outcome_ = connect.get_future();
  start_quiet_thread([connect = std::move(connect), connected = connected_]() mutable {
    connect();
    connected->ring();
  }).detach();
}

BrokerLink* Channel::link() {
  if (!link_ && outcome_.wait_for(Duration(0)) == std::future_status::ready) {
    link_.emplace(outcome_.get());
    connected_.reset();
  }
  return link_ ? &*link_ : nullptr;
}

void Channel::watch(std::vector<pollfd>& descriptors, Deadline& deadline) const {
  link_ ? link_->watch(descriptors, deadline) : descriptors.push_back({connected_->descriptor(), POLLIN, 0});
}

}  // namespace klog
