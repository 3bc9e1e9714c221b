#include <lz4frame.h>

#include "libklog/base/spares.h"
#include "libklog/format/codecs/codecs.h"

namespace klog {
namespace {

LZ4F_dctx* new_lz4_context() {
  LZ4F_dctx* created = nullptr;
  return LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION)) == 0 ? created : nullptr;
}

}  // namespace

void lz4_compress(Bytes input, int level, ByteBuffer& out) {
  LZ4F_preferences_t preferences{};
  preferences.frameInfo.blockSizeID = LZ4F_max64KB;
  preferences.frameInfo.blockMode = LZ4F_blockIndependent;  // Kafka reads no other.
  preferences.compressionLevel = level;
  const size_t room = LZ4F_compressFrameBound(input.size(), &preferences);
  const size_t size = LZ4F_compressFrame(out.room(room), room, input.data(), input.size(), &preferences);
  if (LZ4F_isError(size) != 0)
    fail(ErrorCode::io, "lz4 cannot compress a batch: {}", LZ4F_getErrorName(size));
  out.commit(size);
}

void lz4_decompress(Bytes input, InflatedOutput& out) {
  // A context that has failed must not be used again. Even after a reset, lz4 1.9.4 would hold the size that
  // a bad frame has claimed against the next, good one.
  static Spares<LZ4F_dctx, new_lz4_context, LZ4F_freeDecompressionContext> contexts;
  contexts.lend([&](LZ4F_dctx* context) {
    while (true) {
      const std::span<char> room = out.room();
      size_t written = room.size();
      size_t taken = input.size();
      const size_t wanted = LZ4F_decompress(context, room.data(), &written, input.data(), &taken, nullptr);
      if (LZ4F_isError(wanted) != 0) fail(ErrorCode::damaged, "bad lz4 data: {}", LZ4F_getErrorName(wanted));
      out.commit(written);
      input.remove_prefix(taken);
      if (wanted == 0 && input.empty()) return;
      if (written == 0 && taken == 0) fail(ErrorCode::damaged, "bad lz4 data: it ends early");
    }
  });
}

}  // namespace klog
