#include "libklog/client/output/position_reader.h"

#include "libklog/format/position_record.h"

namespace klog {

Target positions_beside(const Target& output) {
  return {.kind = Target::Kind::topic,
          .path = output.log_directory / positions_topic,
          .log_directory = output.log_directory,
          .topic = std::string(positions_topic),
          .partition = 0,
          .cluster = output.cluster};
}

void PositionReader::catch_up() {
  if (cursor_ == nullptr) {
    // A reader of committed records would be held back by the open transaction of any killed writer, which
    // only that writer's successor ends. So this one reads all, and the table applies the markers.
    consumer_ = make_consumer(fs_, {target_}, {.isolation = Isolation::uncommitted});
    cursor_ = consumer_->poll({.interrupt = interrupt_}).added.at(0);
  }
  cursor_->find_end();
  while (const auto fetched = cursor_->next()) table_.replay(fetched->batch);
  cursor_->rest();
}

}  // namespace klog
