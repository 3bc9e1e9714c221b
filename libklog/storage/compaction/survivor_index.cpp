#include "libklog/storage/compaction/survivor_index.h"

#define XXH_INLINE_ALL  // Most keys are so short that a call would cost as much as the hash.
#include <xxhash.h>

#include "libklog/base/random.h"
#include "libklog/storage/compaction/input_reader.h"
#include "libklog/storage/compaction/key_map.h"
#include "libklog/storage/partition/transaction_outcomes.h"

namespace klog {
namespace {

/// The upper half of a key's hash puts it in a share, and the lower half in a slot of the map.
constexpr uint64_t all_shares = uint64_t{1} << 32;

struct Share {
  uint64_t start = 0;
  uint64_t width = all_shares;

  bool holds(uint64_t hash) const { return (hash >> 32) - start < width; }
};

/// Finds the survivors among the keys of one share.
class Pass {
 public:
  Pass(const CompactionJob& job, SurvivorIndex& survivor_index, uint64_t seed, Share share)
      : job_(job),
        survivor_index_(survivor_index),
        seed_(seed),
        share_(share),
        keys_(job.options.memory_bytes),
        outcomes_(job.partition, /*skip_damage=*/false),
        meter_(job, share.width == all_shares
                        ? "reading keys"
                        : fmt::format("reading keys, pass {}", survivor_index.passes + 1)) {
    meter_.expect(std::span(job.log.closed).first(job.scope.cleanable));
  }

  /// Returns how full the map became; nothing if the share is too wide for it.
  std::optional<double> run() {
    // The clean segments hold each key once, so they need only be looked up, after the dirty ones.
    for (size_t index = job_.scope.clean; index < job_.scope.cleanable; ++index) {
      if (!read(index, /*is_dirty=*/true)) return std::nullopt;
    }
    for (size_t index = 0; index < job_.scope.clean; ++index) read(index, /*is_dirty=*/false);
    const double fullness = keys_.fullness();
    for (const int64_t number : keys_.take_numbers()) survivor_index_.survivors.add(number);
    return fullness;
  }

 private:
  struct HashedKey {
    Bytes key;
    uint32_t hash;
    int64_t number;
  };

  bool read(size_t index, bool is_dirty) {
    survivor_index_.first_numbers[index] = next_number_;
    InputReader reader(job_, job_.log.closed[index], meter_);
    while (const auto batch = reader.next_batch()) {
      if (survivor_index_.is_beyond(*batch)) break;
      if (survivor_index_.is_deleted(*batch)) continue;
      const bool may_abort = is_dirty && batch->is_transactional() && !batch->is_control();
      const auto outcome = may_abort ? committed_outcome(*batch) : ControlType::commit;
      if (!outcome) {
        survivor_index_.range.end = batch->base_offset();
        break;
      }
      note_producer(*batch);
      if (!batch->is_control() && !read_records(reader, is_dirty, outcome == ControlType::abort))
        return false;
    }
    return true;
  }

  /// A transaction counts as open until its marker is committed, as it does for readers.
  std::optional<ControlType> committed_outcome(const Batch& batch) {
    const auto marker = outcomes_.marker_of(batch);
    return marker && marker->offset < high_watermark_ ? std::optional(marker->type) : std::nullopt;
  }

  void note_producer(const Batch& batch) {
    if (batch.producer().id < 0) return;
    SurvivorIndex::LastBatch& last = survivor_index_.last_batches[batch.producer().id];
    last = std::max(last, {!batch.is_control(), batch.next_offset()});
    if (batch.is_control()) {
      SurvivorIndex::LastMarker& marker = survivor_index_.last_markers[batch.producer().id];
      marker = std::max(marker, {batch.next_offset(), batch.max_timestamp()});
    }
    if (!is_served_ || batch.is_transactional() || survivor_index_.may_be_repeated(batch)) return;
    auto& ends = survivor_index_.repeatable[batch.producer().id];
    ends.back() = std::max(ends.back(), batch.next_offset());
    std::ranges::sort(ends, std::greater());
  }

  bool read_records(InputReader& reader, bool is_dirty, bool is_aborted) {
    for (auto run = reader.next_records(); !run.empty(); run = reader.next_records()) {
      if (is_aborted) {
        next_number_ += std::ssize(run);
        continue;
      }
      for (const auto& [key, hash, number] : keys_in_share(run)) {
        if (!is_dirty) {
          if (!keys_.contains(key, hash)) survivor_index_.survivors.add(number);
        } else if (!keys_.put(key, hash, number, /*overdraw=*/share_.width == 1)) {
          return false;
        }
      }
    }
    return true;
  }

  std::span<const HashedKey> keys_in_share(std::span<const Record> run) {
    size_t count = 0;
    for (const Record& record : run) {
      const int64_t number = next_number_++;
      if (!record.key) {
        survivor_index_.survivors.add(number);
        continue;
      }
      const uint64_t hash = XXH3_64bits_withSeed(record.key->data(), record.key->size(), seed_);
      if (!share_.holds(hash)) continue;
      hashed_[count++] = {*record.key, static_cast<uint32_t>(hash), number};
      keys_.prefetch_slot(static_cast<uint32_t>(hash));
    }
    const auto keys = std::span(hashed_).first(count);
    for (const HashedKey& key : keys) keys_.prefetch_entry(key.hash);
    return keys;
  }

  const CompactionJob& job_;
  SurvivorIndex& survivor_index_;
  uint64_t seed_;
  Share share_;
  KeyMap keys_;
  TransactionOutcomes outcomes_;
  StageMeter meter_;
  bool is_served_ = job_.fs().exists(job_.partition.directory() / file_name::producers);
  Offset high_watermark_ = std::min(job_.options.high_watermark, job_.log.high_watermark);
  int64_t next_number_ = 0;
  std::array<HashedKey, InputReader::max_run> hashed_{};
};

/// Chooses the next share of hash values from how full the last one made the map. It aims a little short,
/// since a share that is too wide is read in vain.
Share share_after(Share share, double fullness) {
  const uint64_t start = share.start + share.width;
  const double width = static_cast<double>(share.width) * 0.9 / std::max(fullness, 0.25);
  return {start, std::min(std::max<uint64_t>(static_cast<uint64_t>(width), 1), all_shares - start)};
}

}  // namespace

SurvivorIndex build_survivor_index(const CompactionJob& job) {
  SurvivorIndex survivor_index{.range = {}, .survivors = NumberSet(job.fs(), job.partition.directory())};
  if (job.scope.cleanable == 0) return survivor_index;
  survivor_index.range = {job.partition.deleted_below(job.log.state, job.options.notify),
                          job.log.closed[job.scope.cleanable - 1].end};
  survivor_index.first_numbers.resize(job.scope.cleanable);
  // Random, so that no choice of keys can crowd one share or one run of slots.
  const auto seed = load_big_endian<uint64_t>(random_bytes(sizeof(uint64_t)).data());
  for (Share share; share.start < all_shares;) {
    if (const auto fullness = Pass(job, survivor_index, seed, share).run()) {
      share = share_after(share, *fullness);
      ++survivor_index.passes;
    } else {
      share.width /= 2;
    }
  }
  return survivor_index;
}

}  // namespace klog
