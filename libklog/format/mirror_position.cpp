#include "libklog/format/mirror_position.h"

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/format/envelope.h"

namespace klog {
namespace {

constexpr Envelope mirror_position_envelope{"KLGL", 1};
constexpr Envelope mirror_page_envelope{"KLGN", 1};

ByteReader open_mirror_value(const Envelope& envelope, Bytes value) {
  const std::optional<Bytes> payload = envelope.unwrap(value);
  if (!payload) fail(ErrorCode::damaged, "the value is not one of klog-mirror's");
  return ByteReader(*payload);
}

/// Each run counts from the end of the one before, so most take three bytes.
void put_mirror_runs(const std::vector<MirrorRun>& runs, ByteBuffer& out) {
  out.put_varint(std::ssize(runs));
  MirrorRun last;
  for (const MirrorRun& run : runs) {
    out.put_varint(run.source - (last.source + last.count));
    out.put_varint(run.destination - (last.destination + last.count));
    out.put_varint(run.count);
    last = run;
  }
}

/// Takes a number that can be added to `base`.
int64_t take_distance(ByteReader& reader, Offset base = {}) {
  const int64_t distance = reader.varint();
  if (distance < 0 || distance > Offset::max() - base)
    fail(ErrorCode::damaged, "the number {} is out of range", distance);
  return distance;
}

std::vector<MirrorRun> take_mirror_runs(ByteReader& reader) {
  std::vector<MirrorRun> runs;
  MirrorRun run;
  for (int64_t left = take_distance(reader); left > 0; --left) {
    run.source += run.count;
    run.source += take_distance(reader, run.source);
    run.destination += run.count;
    run.destination += take_distance(reader, run.destination);
    run.count = take_distance(reader, std::max(run.source, run.destination));
    if (run.count == 0) fail(ErrorCode::damaged, "a run of offsets is empty");
    runs.push_back(run);
  }
  return runs;
}

void put_mirror_links(const std::vector<MirrorPageLink>& links, ByteBuffer& out) {
  out.put_varint(std::ssize(links));
  MirrorPageLink last;
  for (const MirrorPageLink& link : links) {
    for (const int64_t number : {link.number, link.height, link.stored_at - last.stored_at,
                                 link.source - last.source, link.destination - last.destination})
      out.put_varint(number);
    last = link;
  }
}

std::vector<MirrorPageLink> take_mirror_links(ByteReader& reader) {
  std::vector<MirrorPageLink> links;
  MirrorPageLink link;
  for (int64_t left = take_distance(reader); left > 0; --left) {
    link.number = take_distance(reader);
    link.height = take_distance(reader, Offset(1));
    for (Offset* offset : {&link.stored_at, &link.source, &link.destination})
      *offset += take_distance(reader, *offset);
    links.push_back(link);
  }
  return links;
}

void put_mirror_text(Bytes text, ByteBuffer& out) {
  out.put_varint(std::ssize(text));
  out.append(text);
}

}  // namespace

MirrorPage MirrorPage::decode(Bytes value) {
  ByteReader reader = open_mirror_value(mirror_page_envelope, value);
  MirrorPage page;
  page.runs = take_mirror_runs(reader);
  page.links = take_mirror_links(reader);
  if (page.runs.empty() == page.links.empty())
    fail(ErrorCode::damaged, "a page of offsets must have either runs or links");
  return page;
}

std::string MirrorPage::encode() const {
  ByteBuffer payload;
  put_mirror_runs(runs, payload);
  put_mirror_links(links, payload);
  return mirror_page_envelope.wrap(payload.view());
}

MirrorPosition MirrorPosition::decode(Bytes value) {
  ByteReader reader = open_mirror_value(mirror_position_envelope, value);
  MirrorPosition position;
  position.destination_id = reader.bytes(reader.varint());
  position.owner = reader.bytes(reader.varint());
  position.next = Offset(take_distance(reader));
  position.skipped_below = Offset(take_distance(reader));
  position.last_batch = Offset(reader.varint());
  position.last_batch_crc = reader.get<uint32_t>();
  position.destination_start = Offset(take_distance(reader));
  position.destination_end = Offset(take_distance(reader));
  position.first_page = take_distance(reader);
  position.next_page = take_distance(reader);
  position.runs = take_mirror_runs(reader);
  position.links = take_mirror_links(reader);
  for (int64_t left = take_distance(reader); left > 0; --left)
    position.upstream.emplace(reader.bytes(reader.varint()));
  if (position.first_page > position.next_page) fail(ErrorCode::damaged, "the pages end before they begin");
  return position;
}

std::string MirrorPosition::encode() const {
  ByteBuffer payload;
  put_mirror_text(destination_id, payload);
  put_mirror_text(owner, payload);
  for (const Offset offset : {next, skipped_below, last_batch}) payload.put_varint(offset.value);
  payload.put<uint32_t>(last_batch_crc);
  for (const int64_t number : {destination_start.value, destination_end.value, first_page, next_page})
    payload.put_varint(number);
  put_mirror_runs(runs, payload);
  put_mirror_links(links, payload);
  payload.put_varint(std::ssize(upstream));
  for (const std::string& id : upstream) put_mirror_text(id, payload);
  return mirror_position_envelope.wrap(payload.view());
}

}  // namespace klog
