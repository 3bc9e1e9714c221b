#pragma once

#include <list>
#include <map>

#include "libklog/broker/appender.h"

namespace klog {

/// One Appender for each partition, of which only those used last have their files open. Any thread may call
/// it.
class Appenders {
 public:
  Appenders(const LogDirectory& directory, const WriteClaim& claim, const Notify& log, Latency& syncs,
            size_t max_open);
  /// Syncs all that was appended.
  ~Appenders();

  // As Appender's.
  Appender::Stored append(const ServedTopic& topic, int32_t partition, const std::optional<Fence>& fence,
                          std::span<char> batch, Appender::Done synced);
  void sync(const ServedTopic& topic, int32_t partition, const std::optional<Fence>& fence,
            Appender::Done synced);
  void set_high_watermark(const ServedTopic& topic, int32_t partition, const Fence& fence, Offset offset);

  /// For a partition that this broker no longer leads.
  void close_soon(const TopicPartition& id);

  /// Lets go of the files of a topic that has been deleted.
  void forget(const std::string& topic);

 private:
  struct Entry {
    std::shared_ptr<Appender> appender;
    std::optional<std::list<TopicPartition>::iterator> place = {};  ///< In open_.
  };

  template <typename Use>
  auto with_appender(const ServedTopic& topic, int32_t partition, Use use);
  std::shared_ptr<Appender> appender_of(const ServedTopic& topic, const TopicPartition& id);
  void mark_as_used(const TopicPartition& id);
  void close_surplus();

  // Their own threads, so that requests never queue behind syncs.
  Workers syncers_;
  AppendContext context_;
  size_t max_open_;
  std::mutex mutex_;
  std::map<TopicPartition, Entry> entries_;
  std::list<TopicPartition> open_;  ///< The one used last is last.
};

}  // namespace klog
