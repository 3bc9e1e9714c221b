// The part of Partition that ends transactions, and tells of them and of their producers.

#include "libklog/format/local_producer.h"
#include "libklog/replication/partition/partition.h"
#include "libklog/storage/partition/durability.h"

namespace klog {
namespace {

/// Returns false for a request that has come too late to mean the open transaction, and throws an ApiError
/// for one whose sender has been replaced.
bool calls_for_marker(const MarkerRequest& request, const ProducerSnapshotEntry* known,
                      bool fences_coordinators) {
  const TransactionMarker& marker = request.marker;
  if (request.is_wanted && !request.is_wanted()) return false;
  if (known == nullptr) return !request.only_if_open_at && !request.only_if_last_offset;
  if (request.only_if_last_offset && known->last_offset != request.only_if_last_offset) return false;
  if (request.only_if_open_at && known->open_transaction != request.only_if_open_at) return false;
  if (marker.epoch < known->epoch) {
    refuse(KafkaError::invalid_producer_epoch, "producer {} has gone past epoch {}", marker.producer_id,
           marker.epoch);
  }
  if (fences_coordinators && marker.coordinator_epoch < known->coordinator_epoch) {
    refuse(KafkaError::transaction_coordinator_fenced,
           "the coordinator of producer {} has gone past epoch {}", marker.producer_id,
           marker.coordinator_epoch);
  }
  return !request.has_bumped_epoch || !known->open_transaction || marker.epoch > known->epoch;
}

int last_epoch_ended_by(const MarkerRequest& request) {
  return request.has_bumped_epoch ? request.marker.epoch - 1 : INT16_MAX;
}

bool is_wanted_by_coordinator(const MarkerRequest& request) {
  return !request.is_from_operator && !request.only_if_open_at && !request.only_if_last_offset &&
         (!request.is_wanted || request.is_wanted());
}

bool has_open_transaction(const ProducerSnapshot& producers, int64_t producer_id) {
  return std::ranges::any_of(producers, [&](const ProducerSnapshotEntry& producer) {
    return producer.producer_id == producer_id && producer.open_transaction;
  });
}

/// Adds the producers that only `table` knows.
void add_idempotent_producers(const ProducerTable& table, Timestamp now, ProducerSnapshot& producers) {
  std::map<int64_t, ProducerSnapshotEntry> all;
  for (const ProducerTable::Row& row : table.rows()) {
    if (!table.knows(row.producer.id, now)) continue;
    const int64_t delta = row.offsets.size() - 1;
    all[row.producer.id] = {
        .producer_id = row.producer.id,
        .epoch = row.producer.epoch,
        .last_sequence = static_cast<int32_t>((row.producer.base_sequence + delta) & INT32_MAX),
        .last_offset = row.offsets.end - 1,
        .offset_delta = static_cast<int32_t>(delta),
        .timestamp = row.last_seen};
  }
  for (const ProducerSnapshotEntry& producer : producers) all[producer.producer_id] = producer;
  producers.clear();
  for (const auto& [id, producer] : all) producers.push_back(producer);
}

}  // namespace

std::shared_ptr<VerificationGuard> Partition::guard_transaction(const ProducerFields& producer) {
  first_batches_.note_arrival(producer);
  return guards_.take(producer);
}

void Partition::append_marker(MarkerRequest request) {
  // A marker from here could tear the transaction of a writer that is alive. A cluster has no such writers.
  // Only the check for orphans names the last offset, and it has made sure that the writer is done.
  if (!commits_ && is_local_producer(request.marker.producer_id) && !request.only_if_last_offset) {
    refuse(KafkaError::invalid_request, "producer {} writes on a path, and ends its own transactions",
           request.marker.producer_id);
  }
  const auto bytes = std::make_shared<std::string>(encode_marker(request.marker, wall_clock()));
  const auto marker = std::make_shared<const MarkerRequest>(std::move(request));
  // Otherwise one attempt to write to a read-only partition would block the transactional id for good.
  const auto do_without_marker = [this, marker](const Outcome& failure) {
    guards_.make_void(marker->marker.producer_id, last_epoch_ended_by(*marker));
    const auto look = [this, marker, failure] {
      if (has_open_transaction(find_transactional_producers(), marker->marker.producer_id) ||
          !make_durable_below(verified_extent().end, directory(), context_.claim, context_.log))
        refuse(failure.error, "{}", failure.message.value_or(""));
    };
    retry_on_disk(marker->deadline, look,
                  [marker](const Outcome& outcome) { marker->done(outcome, /*has_written=*/false); });
  };
  auto done = [weak = weak_from_this(), marker, do_without_marker](const Outcome& outcome,
                                                                   const Appended& appended) {
    if (!marker->done) return;
    const auto self = outcome.error == KafkaError::kafka_storage_error ? weak.lock() : nullptr;
    // In a cluster another replica takes over, which may hold a batch that this one lacks.
    if (self && !self->commits_ && is_wanted_by_coordinator(*marker)) return do_without_marker(outcome);
    marker->done(outcome, /*has_written=*/appended.base_offset < appended.end);
  };
  queue_append({.batch = *bytes,
                .batch_owner = bytes,
                .acks = Acks::durable,
                .deadline = marker->deadline,
                .done = std::move(done)},
               marker);
}

Appended Partition::store_marker(IdempotentWriter& writer, std::span<char> bytes,
                                 const MarkerRequest& request) {
  PartitionWriter::WriteGuard writing = writer.lock_for_write();
  writing.check_fence();
  // A lone server has no epoch that rises with each coordinator, and no predecessor that could still run.
  const bool fences_coordinators = commits_ != nullptr && !request.is_from_operator;
  if (!calls_for_marker(request, writing.transactions().find(request.marker.producer_id),
                        fences_coordinators)) {
    writing.owe_sync();  // The marker that came first may not be durable yet.
    return {writing.next_offset(), writing.next_offset()};
  }
  guards_.make_void(request.marker.producer_id, last_epoch_ended_by(request));
  const OffsetRange offsets = writing.append(bytes);
  const Batch batch = BatchEditor(bytes).view();
  writer.producers().add(batch, wall_clock());
  view_->transactions().note_appended(batch);
  return {offsets.start, offsets.end};
}

/// The producers that the readers' cache knows, which are none where there has never been a transaction.
ProducerSnapshot Partition::find_transactional_producers() {
  const LogExtent extent = verified_extent();
  if (extent.end == Offset(0) || !may_hold_transactions(directory())) return {};
  return view_->transactions().producers(directory());
}

void Partition::list_open_transactions(Answer<ProducerSnapshot> done) {
  disk_work_.run([self = shared_from_this(), done = std::move(done)] {
    // First, so that a transaction that begins during the look sets it again.
    self->may_have_open_transactions_ = false;
    ProducerSnapshot open;
    const Outcome outcome = attempt(self->context_.log, [&] { open = self->find_transactional_producers(); });
    std::erase_if(open, [](const ProducerSnapshotEntry& producer) { return !producer.open_transaction; });
    if (!open.empty() || outcome.error != KafkaError::none) self->may_have_open_transactions_ = true;
    done(outcome, open);
  });
}

void Partition::describe_producers(Deadline deadline, Answer<ProducerSnapshot> done) {
  const auto producers = std::make_shared<ProducerSnapshot>();
  const Done answer = with_timeout(deadline, [producers, done = std::move(done)](const Outcome& outcome) {
    done(outcome, outcome.error == KafkaError::none ? *producers : ProducerSnapshot());
  });
  disk_work_.run([self = shared_from_this(), producers, answer] {
    bool has_table = false;
    const Outcome outcome = attempt(self->context_.log, [&] {
      *producers = self->find_transactional_producers();
      // The table is the writer's, and a copy has no writer here.
      const PartitionDirectory& directory = self->directory();
      has_table = directory.fs().exists(directory.directory() / file_name::producers) &&
                  directory.state().role == Role::leader;
    });
    if (outcome.error != KafkaError::none || !has_table) return answer(outcome);
    const auto work = [producers](IdempotentWriter& writer) {
      const auto writing = writer.producers().lock_for_write(writer.log(), wall_clock());
      add_idempotent_producers(writer.producers().table(), wall_clock(), *producers);
    };
    self->writer_.write({.work = work, .done = answer, .needs_producers = true});
  });
}

}  // namespace klog
