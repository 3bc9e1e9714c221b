#include <zstd.h>

#include <memory>
#include <new>

#include "libklog/format/codecs/codecs.h"

namespace klog {

void zstd_compress(Bytes input, int level, ByteBuffer& out) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  const size_t room = ZSTD_compressBound(input.size());
  const size_t size =
      ZSTD_compressCCtx(context.get(), out.room(room), room, input.data(), input.size(), level);
  if (ZSTD_isError(size) != 0)
    fail(ErrorCode::io, "zstd cannot compress a batch: {}", ZSTD_getErrorName(size));
  out.commit(size);
}

void zstd_decompress(Bytes input, InflatedOutput& out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  // Streamed, because Java's frames do not state their content size.
  ZSTD_inBuffer from{input.data(), input.size(), 0};
  while (true) {
    const std::span<char> room = out.room();
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    const size_t wanted = ZSTD_decompressStream(context.get(), &to, &from);
    if (ZSTD_isError(wanted) != 0) fail(ErrorCode::damaged, "bad zstd data: {}", ZSTD_getErrorName(wanted));
    out.commit(to.pos);
    if (from.pos < from.size) continue;
    if (wanted == 0) return;
    if (to.pos < to.size) fail(ErrorCode::damaged, "bad zstd data: it ends early");
  }
}

}  // namespace klog
