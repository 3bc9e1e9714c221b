#pragma once

#include "libklog/replication/partition/log_view.h"
#include "libklog/replication/partition/read_request.h"

namespace klog {

/// Whole batches for a consumer, and whether they lead the consumer past any offsets.
struct ConsumerRead {
  Bookmarks::Run
      batches;  ///< Its `end` falls short of the range only if no more would fit, or at a segment's end.
  bool skips_offsets = false;
  bool fills_gap = false;  ///< The range has no records, and the one batch is made up to say so.
};

/// Reads from the request's offset up to `end`. With `epochs`, it mends the batches' leader epochs.
ConsumerRead read_for_consumer(LogView& view, const ReadRequest& request, Offset end,
                               const EpochHistory* epochs);

/// From the request's offset up to the result, transactional batches can be sent without a look at each.
Offset transactions_shown_below(LogView& view, const ReadRequest& request);

}  // namespace klog
