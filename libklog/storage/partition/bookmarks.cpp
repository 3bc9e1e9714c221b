#include "libklog/storage/partition/bookmarks.h"

#include <algorithm>

#include "libklog/storage/fs/linux_file.h"
#include "libklog/storage/partition/epoch_history.h"
#include "libklog/storage/partition/partition_reader.h"

namespace klog {
namespace {

constexpr size_t max_places = 16;
/// So much is still in the processor's cache when its CRC is computed.
constexpr int64_t run_step_bytes = 128 * kib;
/// Less is cheaper to copy than to send from its file.
constexpr int64_t long_run_bytes = 64 * kib;
/// A run that ends amid a checked range must check that range's batches again, so ranges are kept short.
constexpr int64_t checked_range_bytes = 256 * kib;

struct OpenLog {
  std::unique_ptr<File> file = {};
  FilePosition end = {};
};

/// A file's bytes from some position on, read as they are needed.
class Stretch {
 public:
  Stretch(const OpenLog& log, FilePosition start, const Bookmarks::ReadRequest& request)
      : file_(*log.file),
        start_(start),
        size_(std::max<int64_t>(log.end - start, 0)),
        likely_bytes_(std::clamp<int64_t>(request.max_bytes, 0, size_)),
        keeps_bytes_(!request.takes_file || likely_bytes_ < long_run_bytes) {
    if (keeps_bytes_) bytes_.room(likely_bytes_ + batch_prefix_bytes);
  }

  /// From `at` on, which never goes back: at least `count` bytes, unless the file ends first.
  Bytes from(int64_t at, int64_t count) {
    if (at > dropped_ + std::ssize(bytes_)) {
      bytes_.clear();
      dropped_ = at;
    }
    const int64_t reached = dropped_ + std::ssize(bytes_);
    if (reached < at + count && at + count <= size_) {
      if (!keeps_bytes_) bytes_.drop_front(at - std::exchange(dropped_, at));
      const int64_t until = std::max(at + count, std::min(reached + run_step_bytes, likely_bytes_));
      const size_t more = std::min<int64_t>(until + batch_prefix_bytes, size_) - reached;
      bytes_.commit(file_.read(start_ + reached, {bytes_.room(more), more}));
    }
    return bytes_.view().substr(at - dropped_);
  }

  bool keeps_bytes() const { return keeps_bytes_; }
  ByteBuffer take_first(int64_t count) && {
    bytes_.resize(count);
    return std::move(bytes_);
  }

 private:
  File& file_;
  FilePosition start_;
  int64_t size_;
  int64_t likely_bytes_;
  bool keeps_bytes_;
  int64_t dropped_ = 0;
  ByteBuffer bytes_;
};

bool goes_on_plainly(const Batch& batch, OffsetRange offsets, Offset takes_transactions_below) {
  return !batch.is_legacy() && batch.base_offset() == offsets.start && batch.next_offset() <= offsets.end &&
         (!batch.is_transactional() || batch.next_offset() <= takes_transactions_below);
}

/// Finds the run of good batches that begins at a place. If the run stays in its file, the scan passes over
/// the ranges that have been checked, and adds those that it checks.
class RunScan {
 public:
  RunScan(const OpenLog& log, const Bookmarks::Place& place, const Bookmarks::ReadRequest& request,
          CheckedRanges& checked)
      : place_(place),
        request_(request),
        checked_(checked),
        stretch_(log, place.position, request),
        stamp_(stretch_.keeps_bytes() ? std::nullopt : change_stamp_of(*log.file)),
        run_{.end = place.offset, .position = place.position} {
    if (stamp_) known_ = checked.within(*log.file, *stamp_, place.position, request.max_bytes);
    begin_range();
  }

  bool is_remembered() const { return stamp_.has_value(); }

  /// Returns nothing if no run begins at the place. Call it once.
  std::optional<Bookmarks::Run> run() {
    while (run_.end < request_.offsets.end && (pass_known_range() || check_next_batch())) {
    }
    end_range();
    if (run_.size == 0 && !is_full_) return std::nullopt;
    if (stretch_.keeps_bytes()) run_.bytes = std::move(stretch_).take_first(run_.size);
    return std::move(run_);
  }

 private:
  bool pass_known_range() {
    const FilePosition position = place_.position + run_.size;
    while (passed_ < known_.size() && known_[passed_].position < position) ++passed_;
    if (passed_ == known_.size()) return false;
    const CheckedRanges::Range& range = known_[passed_];
    if (range.position != position || range.offsets.start != run_.end ||
        range.offsets.end > request_.offsets.end ||
        (range.has_transactions && range.offsets.end > request_.takes_transactions_below) ||
        (request_.epochs != nullptr && range.epochs != request_.epochs))
      return false;
    end_range();
    run_.end = range.offsets.end;
    run_.records += range.records;
    run_.size += range.size;
    begin_range();
    return true;
  }

  bool check_next_batch() {
    const Bytes prefix = stretch_.from(run_.size, batch_prefix_bytes);
    if (check_batch_prefix(prefix) != BatchCheck::good) return false;
    const int64_t size = claimed_batch_size(prefix);
    is_full_ = run_.size + size > request_.max_bytes && (run_.size > 0 || !request_.needs_one);
    if (is_full_) return false;
    const Bytes bytes = stretch_.from(run_.size, size);
    if (check_batch(bytes) != BatchCheck::good) return false;
    const Batch batch(bytes);
    if (!goes_on_plainly(batch, {run_.end, request_.offsets.end}, request_.takes_transactions_below))
      return false;
    if (!stretch_.keeps_bytes() && request_.epochs != nullptr && request_.epochs->contradicts(batch))
      return false;
    const int64_t records = batch.record_count().value_or(0);
    run_.end = fresh_.offsets.end = batch.next_offset();
    run_.records += records;
    run_.size += size;
    fresh_.records += records;
    fresh_.size += size;
    fresh_.has_transactions = fresh_.has_transactions || batch.is_transactional();
    if (fresh_.size >= checked_range_bytes) {
      end_range();
      begin_range();
    }
    return true;
  }

  void begin_range() {
    fresh_ = {.offsets = {run_.end, run_.end},
              .segment_base = place_.segment_base,
              .position = place_.position + run_.size,
              .stamp = stamp_.value_or(FileStamp()),
              .epochs = request_.epochs};
  }
  void end_range() {
    if (stamp_ && fresh_.size > 0) checked_.note(fresh_);
  }

  const Bookmarks::Place place_;
  const Bookmarks::ReadRequest& request_;
  CheckedRanges& checked_;
  Stretch stretch_;
  const std::optional<FileStamp> stamp_;  ///< Nothing if no check can be remembered.
  std::vector<CheckedRanges::Range> known_;
  size_t passed_ = 0;                ///< So many of known_ lie behind.
  CheckedRanges::Range fresh_ = {};  ///< What this scan has checked and not yet noted.
  Bookmarks::Run run_;
  bool is_full_ = false;
};

/// Opens the segment of a place, if there is one. A place at the very end of a segment moves to the next one.
OpenLog open_at(const PartitionDirectory& partition, std::optional<Bookmarks::Place>& place) {
  while (place) {
    auto file =
        partition.fs().try_open(Segment(partition.directory(), place->segment_base).log, OpenMode::read);
    if (!file) break;
    const FilePosition end(file->info().size);
    if (end != place->position || place->offset == place->segment_base) return {std::move(file), end};
    place = {place->offset, place->offset, FilePosition(0)};
  }
  return {};
}

std::optional<Bookmarks::Place> search_place(const PartitionDirectory& partition,
                                             const Bookmarks::ReadRequest& request) {
  const Offset offset = request.offsets.start;
  PartitionReader reader(partition, {.skipped = [](const Damage&) {}});
  reader.seek(offset);
  const auto fetched = reader.next();
  if (!fetched || !goes_on_plainly(fetched->batch, {offset, Offset::max()}, request.takes_transactions_below))
    return std::nullopt;
  return Bookmarks::Place{offset, reader.batch_segment().base, reader.batch_position()};
}

}  // namespace

void Bookmarks::note(const Place& place) {
  const std::lock_guard guard(mutex_);
  std::erase_if(places_, [&](const Place& old) { return old.offset == place.offset; });
  if (places_.size() == max_places) places_.erase(places_.begin());
  places_.push_back(place);
}

std::optional<Bookmarks::Place> Bookmarks::find(Offset offset) {
  {
    const std::lock_guard guard(mutex_);
    if (const auto found = std::ranges::find(places_, offset, &Place::offset); found != places_.end())
      return *found;
  }
  const auto range = checked_.starting_at(offset);
  return range ? std::optional(Place{offset, range->segment_base, range->position}) : std::nullopt;
}

std::optional<Bookmarks::Run> Bookmarks::read(const PartitionDirectory& partition,
                                              const ReadRequest& request) {
  if (auto run = read_at(partition, find(request.offsets.start), request)) return run;
  checked_.forget_all();  // The search, or the caller's reader, may bring pages back from the disk.
  return read_at(partition, search_place(partition, request), request);
}

std::optional<Bookmarks::Run> Bookmarks::read_at(const PartitionDirectory& partition,
                                                 std::optional<Place> place, const ReadRequest& request) {
  auto log = open_at(partition, place);
  if (!log.file) return std::nullopt;
  RunScan scan(log, *place, request, checked_);
  auto run = scan.run();
  if (!run) return std::nullopt;
  note({run->end, place->segment_base, place->position + run->size});
  if (run->size > 0 && run->bytes.empty()) run->file = std::move(log.file);
  return run;
}

void Bookmarks::check_ahead(const PartitionDirectory& partition, const ReadRequest& request) {
  std::optional<Place> place = find(request.offsets.start);
  const auto log = open_at(partition, place);
  if (!log.file) return;
  RunScan scan(log, *place, request, checked_);
  if (scan.is_remembered()) scan.run();
}

}  // namespace klog
