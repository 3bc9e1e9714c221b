#include "libklog/replication/mirror/mirror_side.h"

#include "libklog/client/cluster_address.h"
#include "libklog/client/remote/remote_topics.h"
#include "libklog/format/position_record.h"

namespace klog {
namespace {

constexpr Duration pause_for_offline_partition{200};

Target whole_place_of(const Target& target) {
  return {.kind = Target::Kind::directory,
          .path = target.log_directory,
          .log_directory = target.log_directory,
          .cluster = target.cluster};
}

}  // namespace

MirrorSide::MirrorSide(FileSystem& fs, Target target, const MirrorOptions& options)
    : fs_(fs),
      target_(std::move(target)),
      place_(whole_place_of(target_)),
      interrupt_(options.interrupt),
      admin_(make_admin(fs, place_, options.notify)),
      positions_(fs, place_, fmt::format("{}:", mirror_prefix), options.interrupt),
      pages_(fs, place_, options.interrupt) {
  if (place_.cluster) cluster_.emplace(place_).stop_retrying_on(interrupt_);
}

Target MirrorSide::topic(const std::string& name) const {
  Target named = place_;
  named.kind = Target::Kind::topic;
  named.path = place_.path / name;
  named.topic = name;
  return named;
}

MirrorRoute::End MirrorSide::end_of_route(const Topic& topic) const {
  if (!topic.id.empty()) return {topic.name, topic.id};
  return {topic.name, ((cluster_ ? place_.path : fs_.real_path(place_.path)) / topic.name).native()};
}

MirrorSide::Listing MirrorSide::list(const std::set<std::string>& names) {
  Listing listing;
  std::vector<Topic> found;
  if (cluster_) {
    found = cluster_->retrying([&] { return cluster_->find_topics(names); });
    listing.defaults = load_settings(*cluster_, found);
  } else if (fs_.exists(place_.path)) {
    found = admin_->topics_among(names);
    listing.defaults = admin_->defaults();
  }
  for (const Topic& one : found) listing.topics.emplace(one.name, one);
  return listing;
}

PartitionDescription MirrorSide::describe(const TopicPartition& id) {
  const Deadline limit = place_.cluster ? deadline_after(place_.cluster->options.retry_for) : Deadline();
  while (true) {
    PartitionDescription description = admin_->describe(id);
    if (!description.is_offline) return description;
    if (has_passed(limit)) fail(ErrorCode::io, "{}: no leader answers for {}", place_.path, id);
    pause_mirror(pause_for_offline_partition, interrupt_);
  }
}

void MirrorSide::catch_up_on_positions() {
  const bool exists = positions_.is_open() || ((cluster_ || fs_.exists(place_.path)) &&
                                               !admin_->topics_among({std::string(positions_topic)}).empty());
  if (exists) positions_.catch_up();
}

std::optional<MirrorPosition> MirrorSide::find_position(const std::string& key, Marker marker) {
  const PositionTable& table = positions_.table();
  const std::optional<std::string> value =
      marker == Marker::awaited ? table.find(key) : table.find_latest(key);
  if (!value) return std::nullopt;
  return positions_.decode(key, *value, MirrorPosition::decode);
}

OffsetMap MirrorSide::map_of(const std::string& key, MirrorPosition position) {
  const auto read_page = [this, key](const MirrorPageLink& link) {
    return pages_.read(mirror_page_key(key, link.number), link.stored_at);
  };
  return {std::move(position), read_page};
}

void pause_mirror(Duration pause, int interrupt) {
  if (wait_readable(-1, {deadline_after(pause), interrupt}) == WaitResult::interrupted)
    throw CutShort("the mirror was stopped");
}

}  // namespace klog
