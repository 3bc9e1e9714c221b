#include "libklog/client/remote/broker_link.h"

#include "libklog/base/escape.h"
#include "libklog/net/security/scram.h"
#include "libklog/protocol/messages/api_versions.h"
#include "libklog/protocol/messages/sasl.h"

namespace klog {

template <typename Step>
void BrokerLink::named(Step step) {
  try {
    step();
  } catch (const Setback& setback) {
    throw Setback(fmt::format("{}: {}{}", name_, setback.what(), hint_));
  } catch (const Error& error) {
    throw error.within(name_);
  }
}

BrokerLink::BrokerLink(const Endpoint& endpoint, const std::string& origin, const ClientOptions& options)
    : client_id_(options.client_id), timeout_(options.connect_timeout) {
  const std::string address = printable(endpoint.url());
  name_ = fmt::format("cannot connect to {} ({})", address, origin);
  named([&] { connection_ = connect_to(endpoint, options.security, deadline_after(timeout_)); });
  const bool is_kafka = endpoint.transport == Transport::kafka;
  if (is_kafka && !options.security.tls) hint_ = "; if it wants TLS, set security.protocol";
  offered_[ApiVersionsRequest::api.key] = {0, 0};  // Every server knows this one.
  for (const auto& range : call(ApiVersionsRequest()).apis) offered_[range.key] = {range.first, range.last};
  if (options.security.login) {
    log_in(*options.security.login);
  } else if (is_kafka) {
    hint_ = "; if it wants a login, set security.protocol";
  }
  name_ = address;
  timeout_ = options.request_timeout;
}

void BrokerLink::log_in(const ClientSecurity::Login& login) {
  const std::string mechanism(name_of(login.mechanism));
  const SaslHandshakeResponse offer = call(SaslHandshakeRequest{mechanism});
  if (offer.error == KafkaError::illegal_sasl_state)
    fail(ErrorCode::not_permitted, "{}: it has no SASL, and security.protocol asks for that", name_);
  if (offer.error != KafkaError::none) {
    fail(ErrorCode::not_permitted, "{}: it does not offer {}, but {}", name_, mechanism,
         printable(fmt::format("{}", fmt::join(offer.mechanisms, ", "))));
  }
  const auto exchange = [&](std::string token) {
    SaslAuthenticateResponse answer = call(SaslAuthenticateRequest{{std::move(token)}});
    if (answer.error == KafkaError::none) return std::move(answer.token.bytes);
    fail(ErrorCode::not_permitted, "{}: it refused the login of {}: {}", name_, quote(login.user),
         printable(answer.message.value_or(describe(answer.error))));
  };
  if (login.mechanism == SaslMechanism::plain) {
    exchange('\0' + login.user + '\0' + login.password);
    return;
  }
  ScramClient scram(login.mechanism, login.user, login.password);
  std::string token = exchange(scram.greeting());
  named([&] { token = scram.prove(token); });
  token = exchange(token);
  named([&] { scram.verify(token); });
}

int16_t BrokerLink::version_for(const Api& api) const {
  if (const auto offer = offered_.find(api.key); offer != offered_.end()) {
    const int16_t version = std::min(offer->second.last, api.versions.last);
    if (offer->second.contains(version) && api.versions.contains(version)) return version;
  }
  fail(ErrorCode::unsupported, "{} offers no version of {} that klog knows", name_, api.name);
}

void BrokerLink::transmit(ByteBuffer message) {
  named([&] { connection_->send(std::move(message)); });
}

std::optional<int16_t> BrokerLink::take_reply() {
  std::optional<ByteBuffer> reply;
  named([&] {
    reply = connection_->receive();
    if (!reply && has_passed(due())) throw Setback("no answer within " + format_duration(timeout_));
    if (reply && (awaited_.empty() || reply->size() < sizeof(int32_t) ||
                  correlation_id_of(reply->view()) != awaited_.front().id)) {
      throw Setback("the answer is not in Kafka's protocol");
    }
  });
  if (!reply) return std::nullopt;
  reply_ = std::move(*reply);
  hint_.clear();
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
