#include "libklog/replication/mirror/page_reader.h"

#include "libklog/client/cluster_address.h"
#include "libklog/client/output/position_reader.h"

namespace klog {
namespace {

constexpr size_t max_cached_page_bytes = 4 * mib;
/// About what the cache takes for an entry beside its value.
constexpr size_t cached_page_overhead = 100;
/// A page has a batch of its own, which a server sends whole even if it is larger.
constexpr int32_t page_fetch_bytes = 4 * kib;

}  // namespace

MirrorPageReader::MirrorPageReader(FileSystem& fs, const Target& place, int interrupt)
    : fs_(fs), target_(positions_beside(place)), interrupt_(interrupt) {
  if (!target_.cluster) return;
  ClusterAddress address = *target_.cluster;
  address.options.fetch_bytes = page_fetch_bytes;
  target_.cluster = std::make_shared<const ClusterAddress>(std::move(address));
}

MirrorPage MirrorPageReader::read(const std::string& key, Offset offset) {
  if (!cache_.contains(offset)) {
    std::optional<std::string> value = fetch(key, offset);
    if (!value)
      fail(ErrorCode::damaged, "{} lacks the key {} at offset {}", target_.path, quote(key), offset);
    if (cached_bytes_ > max_cached_page_bytes) {
      cache_.clear();
      cached_bytes_ = 0;
    }
    cached_bytes_ += value->size() + cached_page_overhead;
    cache_.emplace(offset, std::move(*value));
  }
  try {
    return MirrorPage::decode(cache_.at(offset));
  } catch (const Error& error) {
    throw error.within(fmt::format("{}, key {}", target_.path, quote(key)));
  }
}

std::optional<std::string> MirrorPageReader::fetch(const std::string& key, Offset offset) {
  if (cursor_ == nullptr) {
    // A page counts if the position that leads to it does, so no marker has to be awaited.
    consumer_ = make_consumer(fs_, {target_}, {.isolation = Isolation::uncommitted});
    cursor_ = consumer_->poll({.interrupt = interrupt_}).added.at(0);
  }
  if (offset >= end_) end_ = cursor_->find_end().offset;
  cursor_->seek(offset);
  std::optional<std::string> value;
  if (const std::optional<FetchedBatch> fetched = cursor_->next()) {
    RecordDecoder decoder;
    decoder.open(fetched->batch);
    for (Record record; decoder.next(record);) {
      if (record.offset == offset && record.key == key) value = record.value;
    }
  }
  cursor_->rest();
  return value;
}

}  // namespace klog
