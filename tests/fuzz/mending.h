#pragma once

#include <string>

#include "libklog/base/types.h"

// No mutation keeps a CRC right. These put it right again, so that a fuzzer gets to what lies behind it.

namespace klog::test {

/// Mends each batch or message, as far as their lengths lead.
std::string with_batch_crcs(Bytes batches);

/// Mends the Envelope that `file` begins with.
std::string with_envelope_crc(Bytes file);

std::string with_snapshot_crc(Bytes snapshot);

}  // namespace klog::test
