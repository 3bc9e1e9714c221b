#define ZLIB_CONST
#include <zlib.h>

#include <memory>
#include <new>

#include "libklog/format/codecs/codecs.h"

namespace klog {
namespace {

constexpr int gzip_window_bits = 16 + MAX_WBITS;  // 16 selects RFC 1952's framing over zlib's.
constexpr int memory_level = 8;

using StreamEnd = std::unique_ptr<z_stream, int (*)(z_stream*)>;

z_stream stream_over(Bytes input) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = input.size();
  return stream;
}

}  // namespace

void gzip_compress(Bytes input, int level, ByteBuffer& out) {
  z_stream stream = stream_over(input);
  if (deflateInit2(&stream, level, Z_DEFLATED, gzip_window_bits, memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const StreamEnd end(&stream, deflateEnd);
  stream.avail_out = deflateBound(&stream, input.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.room(stream.avail_out));
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) fail(ErrorCode::io, "gzip cannot compress a batch");
  out.commit(stream.total_out);
}

void gzip_decompress(Bytes input, InflatedOutput& out) {
  z_stream stream = stream_over(input);
  if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  const StreamEnd end(&stream, inflateEnd);
  while (true) {
    const std::span<char> room = out.room();
    stream.next_out = reinterpret_cast<Bytef*>(room.data());
    stream.avail_out = room.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    out.commit(room.size() - stream.avail_out);
    if (status == Z_STREAM_END) {
      if (stream.avail_in == 0) return;
      inflateReset(&stream);  // Another member follows.
    } else if (status != Z_OK) {
      fail(ErrorCode::damaged, "bad gzip data: {}", stream.msg != nullptr ? stream.msg : "it ends early");
    }
  }
}

}  // namespace klog
