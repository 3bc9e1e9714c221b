#pragma once

#include <memory>
#include <optional>

#include "libklog/client/copy_meter.h"
#include "libklog/client/output/position_log.h"
#include "libklog/replication/fetcher/throttle.h"
#include "libklog/replication/mirror/mirror_context.h"

namespace klog {

/// What all topics of one mirror share to write to the destination.
struct MirrorWriter {
  MirrorWriter(MirrorContext& context, CopyMeter& its_meter)
      : meter(its_meter),
        transactions(
            make_transactions(context.fs, context.destination.place(),
                              {.notify = context.options.notify, .interrupt = context.options.interrupt})) {
    if (context.options.throttle) throttle.emplace().set_rate(*context.options.throttle);
  }

  CopyMeter& meter;
  const std::string owner = new_topic_id();  ///< For MirrorPosition::owner.
  std::optional<Throttle> throttle;
  std::unique_ptr<Transactions> transactions;
  std::optional<PositionLog> positions;  ///< The first topic that is claimed opens it.
};

}  // namespace klog
