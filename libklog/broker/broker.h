#pragma once

#include <memory>
#include <stop_token>

#include "libklog/broker/appenders.h"
#include "libklog/broker/config.h"
#include "libklog/broker/groups/coordinator.h"
#include "libklog/broker/log_feeds.h"
#include "libklog/broker/topic_cache.h"
#include "libklog/broker/workers.h"
#include "libklog/client/admin.h"

namespace klog {

/// One log directory, being served: all that the handlers share. Any thread may use it.
class Broker {
 public:
  /// Creates the directory if it is missing. If another server or Kafka has it, that is an ErrorCode::busy.
  Broker(const LogDirectory& its_directory, BrokerConfig its_config, const Notify& notify);
  /// Finishes the work that has begun, and syncs.
  ~Broker();

  /// The server's RequestHandler.
  void take(std::shared_ptr<Exchange> exchange);

  /// Runs retention and compaction now, and again `interval` after each run.
  void maintain_every(Duration interval);

  /// The same changes as klog-topic makes.
  std::unique_ptr<Admin> admin() const;
  /// Refuses so many more partitions if they are over the limit.
  void check_room_for(int64_t partitions) const;

  const LogDirectory directory;
  const BrokerConfig config;
  const Notify log;

 private:
  WriteClaim claim_;
  std::unique_ptr<File> serve_lock_;
  std::stop_source stop_;

 public:
  const std::string cluster_id;
  Workers workers;
  TopicCache topics;
  LogFeeds feeds;
  Appenders appenders;
  GroupCoordinator groups;
};

}  // namespace klog
