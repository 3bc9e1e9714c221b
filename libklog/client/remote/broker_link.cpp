#include "libklog/client/remote/broker_link.h"

#include "libklog/base/escape.h"
#include "libklog/protocol/messages/api_versions.h"

namespace klog {

BrokerLink::BrokerLink(const Endpoint& endpoint, const std::string& origin, const ClientOptions& options)
    : client_id_(options.client_id), timeout_(options.connect_timeout) {
  const std::string address = printable(endpoint.url());
  name_ = fmt::format("cannot connect to {} ({})", address, origin);
  try {
    connection_ = connect_to(endpoint, deadline_after(timeout_));
  } catch (const Setback& setback) {
    throw Setback(fmt::format("{}: {}", name_, setback.what()));
  }
  offered_[ApiVersionsRequest::api.key] = {0, 0};  // Every server knows this one.
  for (const auto& range : call(ApiVersionsRequest()).apis) offered_[range.key] = {range.first, range.last};
  name_ = address;
  timeout_ = options.request_timeout;
}

int16_t BrokerLink::version_for(const Api& api) const {
  if (const auto offer = offered_.find(api.key); offer != offered_.end()) {
    const int16_t version = std::min(offer->second.last, api.versions.last);
    if (offer->second.contains(version) && api.versions.contains(version)) return version;
  }
  fail(ErrorCode::unsupported, "{} offers no version of {} that klog knows", name_, api.name);
}

void BrokerLink::transmit(ByteBuffer message) {
  try {
    connection_->send(std::move(message));
  } catch (const Setback& setback) {
    throw Setback(fmt::format("{}: {}", name_, setback.what()));
  }
}

std::optional<int16_t> BrokerLink::take_reply() {
  try {
    auto reply = connection_->receive();
    if (!reply && has_passed(due())) throw Setback("no answer within " + format_duration(timeout_));
    if (!reply) return std::nullopt;
    reply_ = std::move(*reply);
    if (awaited_.empty() || reply_.size() < sizeof(int32_t) ||
        correlation_id_of(reply_.view()) != awaited_.front().id) {
      throw Setback("the answer is not in Kafka's protocol");
    }
  } catch (const Setback& setback) {
    throw Setback(fmt::format("{}: {}", name_, setback.what()));
  }
  const int16_t version = awaited_.front().version;
  awaited_.pop_front();
  waiting_since_ = Deadline::clock::now();
  return version;
}

Deadline BrokerLink::due() const {
  if (awaited_.empty() || deadline_after(timeout_) == no_deadline) return no_deadline;
  return waiting_since_ + timeout_ + awaited_.front().patience;
}

void BrokerLink::watch(std::vector<pollfd>& descriptors, Deadline& deadline) const {
  connection_->watch(descriptors);
  deadline = std::min(deadline, due());
}

void BrokerLink::await_news(int interrupt) const {
  std::vector<pollfd> descriptors;
  WaitLimit limit{.interrupt = interrupt};
  watch(descriptors, limit.deadline);
  if (wait_for_any(std::move(descriptors), limit) == WaitResult::interrupted) throw Setback("interrupted");
}

}  // namespace klog
