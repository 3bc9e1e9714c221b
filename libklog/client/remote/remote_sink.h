#pragma once

#include "libklog/client/batch_sink.h"

namespace klog {

class ProducePipeline;

/// Tells the owner of transactions what the pipeline of one of its sinks does.
class PipelineObserver {
 public:
  /// Comes before each batch. It makes the pipeline join the open transaction.
  virtual void before_write(ProducePipeline& pipeline) = 0;
  /// Comes before the pipeline is destroyed, and must not throw.
  virtual void before_close(ProducePipeline& pipeline) = 0;

 protected:
  ~PipelineObserver() = default;
};

/// Like make_remote_sink(), for batches that belong to transactions. `observer` must outlive the sink.
std::unique_ptr<BatchSink> make_transactional_sink(const Target& target, const SinkOptions& options,
                                                   PipelineObserver& observer);

}  // namespace klog
