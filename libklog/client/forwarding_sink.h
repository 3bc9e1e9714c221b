#pragma once

#include "libklog/client/batch_sink.h"

namespace klog {

/// A base for a sink that stands before another, and leaves all questions about the topic to it.
class ForwardingSink : public BatchSink {
 public:
  const Topic& topic() const override { return behind().topic(); }
  const TopicSettings& settings() const override { return behind().settings(); }
  size_t max_batch_size() const override { return behind().max_batch_size(); }
  void refresh() override { behind().refresh(); }
  int32_t round_robin_start() override { return behind().round_robin_start(); }
  std::vector<int32_t> offline_partitions() const override { return behind().offline_partitions(); }

 protected:
  virtual BatchSink& behind() const = 0;
};

}  // namespace klog
