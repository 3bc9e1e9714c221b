#include "libklog/client/staged_batches.h"

#include "libklog/format/batch.h"

namespace klog {
namespace {

/// What precedes a batch in the spool.
struct StagedHeader {
  int32_t partition;
  uint32_t size;
};

}  // namespace

void StagedBatches::add(int32_t partition, Bytes batch) {
  append_plain(spool_, StagedHeader{partition, static_cast<uint32_t>(batch.size())});
  spool_.append(batch);
}

void StagedBatches::replay(const Write& write) const {
  ByteBuffer batch;
  for (int64_t position = 0; position < spool_.size(); position += std::ssize(batch)) {
    StagedHeader header{};
    spool_.read(position, {reinterpret_cast<char*>(&header), sizeof header});
    position += int64_t{sizeof header};
    batch.clear();
    batch.resize(header.size);
    spool_.read(position, batch.span());
    // A transaction's sink seals each batch anew, which would hide what has happened to it in the file.
    if (check_batch(batch.view()) != BatchCheck::good)
      fail(ErrorCode::io, "a temporary file has changed its content");
    write(header.partition, batch.span());
  }
}

}  // namespace klog
