#include "libklog/replication/mirror/mirror_context.h"

#include "libklog/format/file_names.h"
#include "libklog/format/position_record.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {
namespace {

bool is_bound_to_its_place(std::string_view topic) {
  return is_coordinator_topic(topic) || topic == positions_topic || topic == "__share_group_state";
}

Target checked_mirror_source(FileSystem& fs, const Target& from, const Target& to) {
  using enum Target::Kind;
  for (const Target* target : {&from, &to}) {
    if (target->kind != directory && target->kind != topic)
      fail(ErrorCode::invalid_argument, "{} is neither a topic nor a log directory", target->path);
    if (is_bound_to_its_place(target->topic))
      fail(ErrorCode::invalid_argument, "{} holds offsets that only its own place can use", target->path);
  }
  if (from.kind == directory && to.kind == topic) {
    fail(ErrorCode::invalid_argument, "{} is one topic, so name one topic of {} as its source", to.path,
         from.path);
  }
  if (from.lies_beside(fs, to) && (to.kind == directory || to.topic == from.topic))
    fail(ErrorCode::invalid_argument, "{} is the source; name another place, or another topic", to.path);
  return from;
}

}  // namespace

MirrorContext::MirrorContext(FileSystem& file_system, const Target& from, const Target& to,
                             MirrorOptions its_options)
    : fs(file_system),
      options(std::move(its_options)),
      source(fs, checked_mirror_source(fs, from, to), options),
      destination(fs, to, options) {}

std::string MirrorContext::destination_of(const std::string& topic) const {
  return destination.target().kind == Target::Kind::topic ? destination.target().topic : topic;
}

std::unique_ptr<Consumer> MirrorContext::read_source() {
  const auto lost = [this](const TopicPartition& id, OffsetRange offsets) {
    report(Error(ErrorCode::condition_failed,
                 fmt::format("{}: the source has dropped {}, which had not been copied", id, offsets)));
  };
  const auto tiered = [this](const TopicPartition& id, OffsetRange offsets) {
    report(Error(ErrorCode::condition_failed,
                 fmt::format("{}: left out {} in tiered storage; use the broker's URL", id, offsets)));
  };
  const ReadEvents events{.notice = options.notify, .lost = lost, .tiered = tiered};
  return make_consumer(fs, {source.target()},
                       {.events = events, .skips_offsets_topic = true, .follows = !options.once});
}

std::map<std::string, TopicCursors> MirrorContext::by_topic(const std::vector<Cursor*>& cursors) {
  std::map<std::string, TopicCursors> topics;
  for (Cursor* cursor : cursors) {
    const TopicPartition& id = cursor->id();
    if (is_bound_to_its_place(id.topic)) continue;
    check_topic_name(id.topic);  // A server has chosen the name, and it may become a path.
    topics[id.topic][id.partition] = cursor;
  }
  return topics;
}

bool MirrorContext::look_for_opposite_mirrors() {
  if (options.is_one_way) return true;
  // A server logs each refusal, so one is enough.
  may_read_opposite_ =
      may_read_opposite_ && unless_error(ErrorCode::not_permitted, [&] { source.catch_up_on_positions(); });
  return may_read_opposite_;
}

// A marker may reach a topic before it reaches the positions, so a position counts without one. If its
// transaction aborts, it has only added offsets whose records no reader gets.
std::vector<InboundMirror> MirrorContext::inbound_mirrors(const MirrorRoute& route, int32_t partition) {
  std::vector<InboundMirror> mirrors;
  if (options.is_one_way) return mirrors;
  const std::string prefix = mirror_keys_into({route.source.topic, partition});
  for (const std::string& key : source.positions().table().keys_from(prefix)) {
    std::optional<MirrorPosition> position = source.find_position(key, MirrorSide::Marker::not_awaited);
    if (!position || position->destination_id != route.source.id) continue;
    // An id that is a URL has colons, and the name after it has none.
    mirrors.push_back({key.substr(prefix.size(), key.rfind(':') - prefix.size()),
                       source.map_of(key, std::move(*position))});
  }
  return mirrors;
}

std::vector<OffsetMap> MirrorContext::opposite_maps(const MirrorRoute& route, int32_t partition) {
  std::vector<OffsetMap> maps;
  for (InboundMirror& mirror : inbound_mirrors(route, partition)) {
    if (mirror.source_id == route.destination.id) maps.push_back(std::move(mirror.map));
  }
  return maps;
}

void MirrorContext::report(const Error& error) {
  options.notify(error.what());
  problems_.try_emplace(error.code(), error);
}

std::vector<Error> MirrorContext::problems() const {
  std::vector<Error> errors;
  for (const auto& [code, error] : problems_) errors.push_back(error);
  return errors;
}

std::optional<Error> MirrorContext::failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const CutShort&) {
    throw;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace klog
