#include "libklog/broker/access/screening.h"
#include "libklog/broker/access/sifting.h"

namespace klog {

/// A checkpoint can hold records that are about to be appended, so it takes the right to read the topic.
Verdict<ShippingPositionsRequest> screen(const Screen& by, Call<ShippingPositionsRequest>& call) {
  sift(
      call, call.request.topics, &ShippingPositionsResponse::topics,
      [&](const std::string& topic) {
        return by.permits.grant(AccessOperation::read, ResourceKind::topic, topic);
      },
      [](const std::string& topic) {
        return ShippingPositions{topic, KafkaError::topic_authorization_failed};
      });
  return {};
}

}  // namespace klog
