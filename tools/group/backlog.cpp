#include "tools/group/backlog.h"

#include <algorithm>

namespace klog {
namespace {

/// While one record takes long, the others of its partition go on for so many jobs for each parallel one.
constexpr int64_t jobs_ahead = 100;
constexpr int64_t max_backlog_bytes = 64 * mib;

/// Roughly the memory that the job takes, with its output.
int64_t weight_of(const QueuedJob& job) {
  int64_t bytes = kib + std::ssize(job.records) * 160;
  for (const ByteBuffer& buffer : job.bytes) bytes += std::ssize(buffer);
  for (const OutputCommitter::Step& step : job.steps) bytes += step.batches.bytes();
  return bytes;
}

}  // namespace

bool Backlog::has_room() const { return bytes_ < max_backlog_bytes || jobs_ < parallel_; }

bool Backlog::has_room(const TopicPartition& id) const {
  const auto share = shares_.find(id);
  return share == shares_.end() || std::ssize(share->second.entries) < jobs_ahead * parallel_;
}

void Backlog::add(std::shared_ptr<QueuedJob> job) {
  Share& share = shares_[job->id];
  const int64_t bytes = weight_of(*job);
  share.entries.push_back({std::move(job), next_number_++, bytes});
  Entry& entry = share.entries.back();
  ++jobs_;
  bytes_ += bytes;
  if (parallel_ > 1) order_by_keys(share, entry);
  if (entry.blockers == 0) startable_[entry.number] = &entry;
}

void Backlog::order_by_keys(Share& share, Entry& entry) {
  for (const Record& record : entry.job->records) {
    if (!record.key) continue;
    const size_t key = std::hash<Bytes>()(*record.key);
    Entry* before = std::exchange(share.last_of_key[key], &entry);
    if (before == &entry) continue;
    entry.keys.push_back(key);
    if (before == nullptr || (!before->blocked.empty() && before->blocked.back() == &entry)) continue;
    before->blocked.push_back(&entry);
    ++entry.blockers;
  }
}

void Backlog::note_position(const TopicPartition& id, Offset position) {
  Share& share = shares_[id];
  if (std::exchange(share.position, position) != position && share.entries.empty())
    mark_movable(id, steady_now());
}

int64_t Backlog::drop(const TopicPartition& id) {
  const auto share = shares_.extract(id);
  movable_.erase(id);
  if (movable_.empty()) finished_since_ = no_deadline;
  if (!share) return 0;
  int64_t records = 0;
  for (const Entry& entry : share.mapped().entries) {
    startable_.erase(entry.number);
    running_.erase(entry.job.get());
    --jobs_;
    bytes_ -= entry.bytes;
    records += std::ssize(entry.job->records);
  }
  return records;
}

std::shared_ptr<QueuedJob> Backlog::start_next(bool only_gaps) {
  const auto next = std::ranges::find_if(startable_, [&](const auto& candidate) {
    return !only_gaps || candidate.first < shares_.at(candidate.second->job->id).last_started;
  });
  if (next == startable_.end()) return nullptr;
  Entry& entry = *next->second;
  startable_.erase(next);
  uint64_t& last_started = shares_.at(entry.job->id).last_started;
  last_started = std::max(last_started, entry.number);
  entry.started = steady_now();
  running_[entry.job.get()] = &entry;
  return entry.job;
}

void Backlog::finish(const QueuedJob& job) {
  Entry& entry = *running_.extract(&job).mapped();
  Share& share = shares_.at(job.id);
  entry.has_ended = true;
  bytes_ -= std::exchange(entry.bytes, weight_of(job));
  bytes_ += entry.bytes;
  if (job.done > 0 && &entry == &share.entries.front()) mark_movable(job.id, entry.started);
  if (job.done < job.records.size()) return;
  for (const size_t key : entry.keys) {
    if (share.last_of_key.at(key) == &entry) share.last_of_key.erase(key);
  }
  for (Entry* later : entry.blocked) {
    if (--later->blockers == 0) startable_[later->number] = later;
  }
}

void Backlog::mark_movable(const TopicPartition& id, Deadline since) {
  movable_.insert(id);
  finished_since_ = std::min(finished_since_, since);
}

Backlog::Finished Backlog::take_finished() {
  Finished finished;
  finished_since_ = no_deadline;
  for (const TopicPartition& id : std::exchange(movable_, {})) {
    Share& share = shares_.at(id);
    OutputCommitter::Progress& progress = finished.progress[id];
    while (!share.entries.empty() && share.entries.front().has_ended) {
      QueuedJob& job = *share.entries.front().job;
      std::ranges::move(job.steps, std::back_inserter(progress.steps));
      std::ranges::move(job.dead_letters, std::back_inserter(finished.dead_letters[id]));
      job.steps.clear();
      job.dead_letters.clear();
      finished.records[id] += static_cast<int64_t>(job.done);
      job.records.erase(job.records.begin(),
                        job.records.begin() + static_cast<ptrdiff_t>(std::exchange(job.done, 0)));
      if (!job.records.empty()) break;  // The job was stopped or has failed, and no commit may pass the rest.
      --jobs_;
      bytes_ -= share.entries.front().bytes;
      share.entries.pop_front();
    }
    progress.next =
        share.entries.empty() ? share.position.value() : share.entries.front().job->records.front().offset;
  }
  return finished;
}

}  // namespace klog
