#pragma once

#include <optional>

#include "libklog/protocol/framing.h"

namespace klog {

/// The response to a request that Kafka's brokers serve and klog does not: UNSUPPORTED_VERSION, which no
/// client retries, and the reason if the response has a place for it. A closed connection would make a client
/// that ignores ApiVersions try for ever. Returns nothing for a key or a version whose response is not known.
/// `rest` is what RequestHeader::take() has left.
std::optional<ByteBuffer> refuse_unserved(const RequestHeader& header, Bytes rest);

}  // namespace klog
