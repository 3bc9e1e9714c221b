#pragma once

#include <map>
#include <vector>

#include "libklog/replication/mirror/mirror_side.h"

namespace klog {

/// The source's cursors of one topic, by partition.
using TopicCursors = std::map<int32_t, Cursor*>;

/// Another mirror, which writes to a partition of this one's source.
struct InboundMirror {
  std::string source_id;
  OffsetMap map;

  /// Whether some of its records have come from the route's destination by way of a third topic.
  bool closes_ring(const MirrorRoute& route) const {
    return source_id != route.destination.id && map.position().upstream.contains(route.destination.id);
  }
};

/// The two sides of a mirror, and the problems that it has met.
class MirrorContext {
 public:
  /// `from` is a topic or a directory. `to` is a directory, or a topic if `from` is one.
  MirrorContext(FileSystem& file_system, const Target& from, const Target& to, MirrorOptions its_options);
  MirrorContext(const MirrorContext&) = delete;
  MirrorContext& operator=(const MirrorContext&) = delete;

  std::string destination_of(const std::string& topic) const;

  /// Makes a consumer of the source, which reports the records that it finds deleted.
  std::unique_ptr<Consumer> read_source();
  /// Sorts cursors by topic, and leaves out the topics that make sense only where they are.
  static std::map<std::string, TopicCursors> by_topic(const std::vector<Cursor*>& cursors);

  /// Reads what mirrors have stored at the source. Returns false if this user may not.
  bool look_for_opposite_mirrors();
  /// The mirrors into a partition of the source, as of the last look. Their maps cover each record that the
  /// source showed before that look.
  std::vector<InboundMirror> inbound_mirrors(const MirrorRoute& route, int32_t partition);
  /// The maps of those inbound mirrors that copy from the destination.
  std::vector<OffsetMap> opposite_maps(const MirrorRoute& route, int32_t partition);

  /// Tells the user of an error after which the rest of the work goes on.
  void report(const Error& error);
  /// The first reported error of each code.
  std::vector<Error> problems() const;

  /// Runs `work`, and returns its error. A CutShort passes.
  static std::optional<Error> failure_of(const std::function<void()>& work);

  FileSystem& fs;
  const MirrorOptions options;
  MirrorSide source;
  MirrorSide destination;

 private:
  std::map<ErrorCode, Error> problems_;
  bool may_read_opposite_ = true;
};

}  // namespace klog
