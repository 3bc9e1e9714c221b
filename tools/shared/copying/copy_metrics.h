#pragma once

#include "libklog/client/copy_meter.h"
#include "libklog/net/metrics/metrics_server.h"

namespace klog {

inline void show_copy(const CopyMeter& meter, MetricsPage& page) {
  const std::vector<CopyProgress> partitions = meter.partitions();
  page.counter({"copied_bytes_total", "Batches that this process has stored."}, {}, meter.total_bytes());
  page.gauge({"copied_partitions", "Partitions that it follows."}, {}, std::ssize(partitions));
  for (const CopyProgress& progress : partitions) {
    const MetricsPage::Labels labels{{"topic", progress.id.topic}};
    page.gauge({"copy_end_offset", "The sum over a topic's partitions."}, labels, progress.end.value);
    page.gauge({"copy_lag_records", "Offsets that the source was last heard to have, and the copy lacks."},
               labels, progress.lag().value_or(0));
  }
}

}  // namespace klog
