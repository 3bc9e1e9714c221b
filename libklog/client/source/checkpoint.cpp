#include "libklog/client/source/checkpoint.h"

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/format/envelope.h"

namespace klog {
namespace {

constexpr Envelope checkpoint_envelope{"KLGI", 2};
constexpr Envelope round_envelope{"KLGB", 1};

void put_string(ByteBuffer& out, Bytes bytes) {
  out.put<uint32_t>(bytes.size());
  out.append(bytes);
}

std::string get_string(ByteReader& reader) { return std::string(reader.bytes(reader.get<uint32_t>())); }

void put_strings(ByteBuffer& out, const std::vector<std::string>& strings) {
  out.put<uint32_t>(strings.size());
  for (const std::string& one : strings) put_string(out, one);
}

std::vector<std::string> get_strings(ByteReader& reader) {
  std::vector<std::string> strings;
  for (auto left = reader.get<uint32_t>(); left > 0; --left) strings.push_back(get_string(reader));
  return strings;
}

FileTime get_time(ByteReader& reader) { return FileTime(std::chrono::nanoseconds(reader.get<int64_t>())); }

void put_bookmark(ByteBuffer& out, const Bookmark& bookmark) {
  out.put<uint64_t>(bookmark.id.inode);
  out.put<int64_t>(bookmark.id.born.time_since_epoch().count());
  out.put<int64_t>(bookmark.modified.time_since_epoch().count());
  out.put<int64_t>(bookmark.seen.time_since_epoch().count());
  out.put<int64_t>(bookmark.taken.length.value);
  out.put<uint64_t>(bookmark.taken.head_hash);
  out.put<uint16_t>(bookmark.taken.first_line_hash);
  out.put<uint32_t>(bookmark.taken.tail_crc);
  out.put<int64_t>(bookmark.items);
  out.put<int8_t>(static_cast<int8_t>(bookmark.state));
  for (const bool flag : {bookmark.is_live, bookmark.is_packed, bookmark.is_gone})
    out.put<int8_t>(flag ? 1 : 0);
}

Fingerprint get_fingerprint(ByteReader& reader, int16_t version) {
  const FilePosition length(reader.get<int64_t>());
  if (version > 1) return {length, reader.get<uint64_t>(), reader.get<uint16_t>(), reader.get<uint32_t>()};
  const std::string head = get_string(reader);
  return Fingerprint::of(length, head, reader.get<uint32_t>());
}

Bookmark get_bookmark(ByteReader& reader, int16_t version) {
  return {
      .id = {.inode = reader.get<uint64_t>(), .born = get_time(reader)},
      .modified = get_time(reader),
      .seen = version > 1 ? get_time(reader) : FileTime(),
      .taken = get_fingerprint(reader, version),
      .items = reader.get<int64_t>(),
      .state = static_cast<Bookmark::State>(reader.get<int8_t>()),
      .is_live = reader.get<int8_t>() != 0,
      .is_packed = reader.get<int8_t>() != 0,
      .is_gone = reader.get<int8_t>() != 0,
  };
}

ByteReader take_payload(const Envelope& envelope, Bytes& bytes) {
  const auto payload = envelope.unwrap(bytes);
  if (!payload) {
    fail(ErrorCode::damaged,
         "the source's checkpoint is damaged; if you remove it, the file is stored again from its start");
  }
  bytes.remove_prefix(envelope.wrap({}).size() + payload->size());
  return ByteReader(*payload);
}

}  // namespace

std::string SourceCheckpoint::encode() const {
  ByteBuffer out;
  put_string(out, name);
  put_string(out, topic_id);
  out.put<int64_t>(producer_id);
  out.put<uint32_t>(next_sequences.size());
  for (const auto& [partition, sequence] : next_sequences) {
    out.put<int32_t>(partition);
    out.put<int32_t>(sequence);
  }
  put_string(out, position.file_name);
  out.put<int32_t>(position.partition);
  put_string(out, position.habits.shape);
  put_strings(out, position.habits.neighbours_shapes);
  put_strings(out, position.habits.directories);
  for (const Bookmark& bookmark : position.bookmarks) put_bookmark(out, bookmark);
  return checkpoint_envelope.wrap(out.view());
}

SourceCheckpoint take_source_checkpoint(Bytes& bytes) {
  const Bytes frame = bytes;
  ByteReader reader = take_payload(checkpoint_envelope, bytes);
  const auto version = ByteReader(frame.substr(checkpoint_envelope.mark.size())).get<int16_t>();
  SourceCheckpoint checkpoint{get_string(reader), get_string(reader), reader.get<int64_t>()};
  for (auto left = reader.get<uint32_t>(); left > 0; --left) {
    const auto partition = reader.get<int32_t>();
    checkpoint.next_sequences[partition] = reader.get<int32_t>();
  }
  checkpoint.position.file_name = get_string(reader);
  if (version > 1) {
    checkpoint.position.partition = reader.get<int32_t>();
    checkpoint.position.habits = {get_string(reader), get_strings(reader), get_strings(reader)};
  }
  while (!reader.empty()) checkpoint.position.bookmarks.push_back(get_bookmark(reader, version));
  checkpoint.is_outdated = version < checkpoint_envelope.version;
  return checkpoint;
}

std::string Round::encode() const {
  ByteBuffer out;
  out.put<uint64_t>(id);
  out.put<uint64_t>(cache_stamp);
  for (const Share& share : shares) {
    out.put<int32_t>(share.partition);
    out.put<int64_t>(share.window.start.value);
    out.put<int64_t>(share.window.end.value);
    out.put<uint32_t>(share.batches.size());
    for (const std::string& batch : share.batches) put_string(out, batch);
  }
  return round_envelope.wrap(out.view());
}

Round take_round(Bytes& bytes) {
  if (bytes.empty() || bytes.front() == '\0') return {};
  ByteReader reader = take_payload(round_envelope, bytes);
  Round round{reader.get<uint64_t>(), reader.get<uint64_t>()};
  while (!reader.empty()) {
    Share share{reader.get<int32_t>(), {Offset(reader.get<int64_t>()), Offset(reader.get<int64_t>())}};
    for (auto left = reader.get<uint32_t>(); left > 0; --left) share.batches.push_back(get_string(reader));
    round.shares.push_back(std::move(share));
  }
  return round;
}

}  // namespace klog
