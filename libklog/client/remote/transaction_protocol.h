#pragma once

#include "libklog/client/remote/cluster.h"

namespace klog {

/// Kafka's two protocols for transactions. A broker tells them apart by the version of each request.
enum class TransactionProtocol {
  v1,  ///< The producer adds each partition before it writes there, and keeps its epoch.
  v2,  ///< A write adds its partition, and the end of each transaction raises the epoch.
};

/// `Request`, of which a BrokerLink sends only the versions from `First` to `Last`.
template <typename Request, int16_t First, int16_t Last = Request::api.versions.last>
struct InVersions : Request {
  static constexpr Api api{Request::api.key, Request::api.name, {First, Last}, Request::api.first_flexible};
};

template <typename Request>
using InProtocolV1 =
    InVersions<Request, Request::api.versions.first, Request::first_transaction_v2_version - 1>;
template <typename Request>
using InProtocolV2 = InVersions<Request, Request::first_transaction_v2_version>;

/// Asks which protocol the cluster has enabled. It retries by itself.
TransactionProtocol find_transaction_protocol(Cluster& cluster);

/// Like check_answer(), but throws a TransactionFenced if the error means that the producer or its member of
/// a group is outdated.
void check_transaction_answer(KafkaError error, std::string_view subject,
                              const std::optional<std::string>& message = {});

}  // namespace klog
