#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "libklog/broker/access/operations.h"
#include "libklog/broker/access/permits.h"
#include "libklog/net/exchange.h"
#include "libklog/protocol/framing.h"

namespace klog {

/// A decoded request, and the way to answer it. A handler that must wait keeps the call and answers later,
/// from any thread, instead of blocking.
template <typename Request>
struct Call {
  Request request;
  RequestHeader header;
  std::shared_ptr<Exchange> exchange;
  /// What the access lists do to the response: they add what they have refused, and hide what may not be
  /// seen.
  std::vector<std::function<void(typename Request::Response&)>> amendments = {};
  /// What the peer may do, unless it may do anything. A handler needs them for what the request does not
  /// name, such as the partitions of a fetch session and the topics that it has only the ids of.
  std::optional<Permits> permits = {};

  int16_t version() const { return header.version; }
  const Peer& peer() const { return exchange->peer(); }
  /// Whether the request and its response have topics' ids in the place of their names. See PerTopic.
  bool is_by_id() const {
    if constexpr (requires { Request::first_version_by_id; }) {
      return version() >= Request::first_version_by_id;
    } else {
      return false;
    }
  }

  /// The value of an "authorized operations" field: one bit for each operation that the peer is allowed.
  int32_t authorized_operations(ResourceKind kind, std::string_view name = cluster_resource) const {
    return permits ? permits->operations_on(kind, name) : all_operations_on(kind);
  }

  void amend(typename Request::Response& response) const {
    for (const auto& amendment : amendments) amendment(response);
  }

  void reply(typename Request::Response response) const {
    amend(response);
    std::vector<Splice> splices;
    ByteBuffer bytes =
        encode_response<Request>(std::move(response), header.version, header.correlation_id, &splices);
    exchange->reply(std::move(bytes), std::move(splices));
  }
};

}  // namespace klog
