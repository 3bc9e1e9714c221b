#include "libklog/broker/maintenance.h"

#include "libklog/storage/compaction/compaction.h"
#include "libklog/storage/retention/retention.h"
#include "libklog/storage/topic/node_file.h"

namespace klog {
namespace {

/// Both kinds of work are safe to kill, so they are safe to leave by an exception.
struct Stopped {};

template <typename Work>
void logging_failure(const Notify& log, Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) log(error.what());
  }
}

void maintain_topic(const LogDirectory& directory, const Topic& topic, const Notify& log,
                    const std::stop_token& stop) {
  const auto check_stop = [&](auto&&...) {
    if (stop.stop_requested()) throw Stopped();
  };
  const TopicSettings settings = directory.settings_of(topic);
  for (const int32_t number : topic.partitions) {
    check_stop();
    const Partition partition = directory.partition({topic.name, number});
    logging_failure(log, [&] {
      if (exemption_of(topic, settings)) return;
      Retention retention(partition, settings, RetentionLimits::of(topic, settings), wall_clock(),
                          check_stop);
      retention.carry_out(log);
      retention.raise_obstacle();
    });
    logging_failure(log, [&] {
      if (!topic.has_policy || !settings.compacts) return;
      compact_partition(partition, settings,
                        {.now = wall_clock(), .wait = false, .notify = log, .progress = check_stop});
    });
  }
}

}  // namespace

void maintain(const LogDirectory& directory, std::optional<std::string_view> only_topic, const Notify& log,
              const std::stop_token& stop) {
  try {
    logging_failure(log, [&] {
      for (const std::string& name : directory.topic_names()) {
        if (only_topic && name != *only_topic) continue;
        check_settings_are_current(directory);
        logging_failure(log, [&] { maintain_topic(directory, directory.topic(name), log, stop); });
      }
    });
  } catch (const Stopped&) {
    return;
  }
}

}  // namespace klog
