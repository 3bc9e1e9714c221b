#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "libklog/client/admin.h"
#include "libklog/client/output/position_reader.h"
#include "libklog/client/remote/cluster.h"
#include "libklog/replication/mirror/mirror_options.h"
#include "libklog/replication/mirror/mirror_route.h"
#include "libklog/replication/mirror/offset_map.h"
#include "libklog/replication/mirror/page_reader.h"

namespace klog {

/// The log directory or cluster on one side of a mirror, with the positions that mirrors have stored there.
class MirrorSide {
 public:
  struct Listing {
    std::map<std::string, Topic> topics = {};
    Properties defaults = {};  ///< A server tells them only along with a topic.
  };
  /// Whether a position counts before its transaction has a marker.
  enum class Marker { awaited, not_awaited };

  /// `target` is a topic or a directory, which need not exist yet.
  MirrorSide(FileSystem& fs, Target target, const MirrorOptions& options);

  const Target& target() const { return target_; }
  /// The whole directory or cluster.
  const Target& place() const { return place_; }
  Target topic(const std::string& name) const;
  MirrorRoute::End end_of_route(const Topic& topic) const;
  /// klog-serve speaks Kafka's protocol too, so only a path and a URL for ZeroMQ are sure to be klog's.
  bool may_be_kafka() const { return place_.path.native().starts_with("kafka://"); }

  Admin& admin() { return *admin_; }
  /// Null for a path.
  Cluster* cluster() { return cluster_ ? &*cluster_ : nullptr; }

  /// Those of these topics that exist, with their settings.
  Listing list(const std::set<std::string>& names);
  /// Like Admin::describe(), but waits for a partition that is offline.
  PartitionDescription describe(const TopicPartition& id);

  PositionReader& positions() { return positions_; }
  /// Reads what is new in __klog_positions, if there is such a topic.
  void catch_up_on_positions();
  /// Of the positions as they were last read.
  std::optional<MirrorPosition> find_position(const std::string& key, Marker marker = Marker::awaited);
  /// The map of the position under `key`. It must not outlive this object.
  OffsetMap map_of(const std::string& key, MirrorPosition position);

 private:
  FileSystem& fs_;
  Target target_;
  Target place_;
  int interrupt_;
  std::unique_ptr<Admin> admin_;
  std::optional<Cluster> cluster_;
  PositionReader positions_;  ///< It leaves out the pages, which grow with the destination.
  MirrorPageReader pages_;
};

/// Waits a moment before another try. Throws a CutShort if `interrupt` is readable.
void pause_mirror(Duration pause, int interrupt);

}  // namespace klog
