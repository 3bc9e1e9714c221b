#pragma once

#include "libklog/protocol/messages/shipping_positions.h"
#include "libklog/storage/topic/log_directory.h"
#include "libklog/storage/write_claim.h"

// How the checkpoints of `klog-append --source` get into a copy of their topic.
//
// A copy's checkpoint is never ahead of its records, since lines would then be missed after a promotion. It
// may be behind them, so it has a mark beside it that makes the next shipper look for the lines that the log
// already has; see copied_lines.h.

namespace klog {

/// It takes no lock. A topic that is missing has no checkpoints, and neither has a cluster's node, where
/// nothing is shipped.
ShippingPositions read_shipping_positions(const LogDirectory& directory, const std::string& topic);

/// Gives each source that is new to `copy` a checkpoint at its very beginning, which claims no line. It tells
/// the next shipper which records are its own, should the copy be promoted before it has caught up.
void begin_shipping_positions(const LogDirectory& copy, const ShippingPositions& positions);

/// Stores the checkpoints in `copy` and returns true, if it holds all the records that they count.
bool store_shipping_positions(const LogDirectory& copy, const ShippingPositions& positions,
                              const WriteClaim& claim, const Notify& notify);

}  // namespace klog
