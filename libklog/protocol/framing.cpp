#include "libklog/protocol/framing.h"

namespace klog {
namespace {

/// The client id keeps its classic form in flexible versions too.
void describe(RequestHeader& header, Wire& wire) {
  wire(header.key);
  wire(header.version);
  wire(header.correlation_id);
  wire(header.client_id);
}

}  // namespace

RequestHeader RequestHeader::take(Bytes& message) {
  RequestHeader header;
  Wire wire(message, 0, /*flexible=*/false, 0);
  describe(header, wire);
  message = wire.rest();
  return header;
}

void RequestHeader::encode(ByteBuffer& out) const {
  RequestHeader header = *this;
  Wire wire(out, 0, /*flexible=*/false);
  describe(header, wire);
}

}  // namespace klog
