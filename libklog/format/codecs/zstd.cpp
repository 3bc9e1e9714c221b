#include <zstd.h>

#include "libklog/base/spares.h"
#include "libklog/format/codecs/codecs.h"

namespace klog {

void zstd_compress(Bytes input, int level, ByteBuffer& out) {
  static Spares<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx> contexts;
  contexts.lend([&](ZSTD_CCtx* context) {
    const size_t room = ZSTD_compressBound(input.size());
    const size_t size = ZSTD_compressCCtx(context, out.room(room), room, input.data(), input.size(), level);
    if (ZSTD_isError(size) != 0)
      fail(ErrorCode::io, "zstd cannot compress a batch: {}", ZSTD_getErrorName(size));
    out.commit(size);
  });
}

void zstd_decompress(Bytes input, InflatedOutput& out) {
  static Spares<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx> contexts;
  contexts.lend([&](ZSTD_DCtx* context) {
    // Streamed, because Java's frames do not state their content size.
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    while (true) {
      const std::span<char> room = out.room();
      ZSTD_outBuffer to{room.data(), room.size(), 0};
      const size_t wanted = ZSTD_decompressStream(context, &to, &from);
      if (ZSTD_isError(wanted) != 0) fail(ErrorCode::damaged, "bad zstd data: {}", ZSTD_getErrorName(wanted));
      out.commit(to.pos);
      if (from.pos < from.size) continue;
      if (wanted == 0) return;
      if (to.pos < to.size) fail(ErrorCode::damaged, "bad zstd data: it ends early");
    }
  });
}

}  // namespace klog
