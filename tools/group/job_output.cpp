#include "tools/group/job_output.h"

#include "libklog/base/scope_exit.h"
#include "libklog/client/dead_letter.h"
#include "libklog/client/local/local_target.h"
#include "libklog/storage/partition/partition_audience.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/input/feeder.h"

namespace klog {
namespace {

/// Who may read a new topic at `target` that is made of the records of `source`.
Audience audience_for(const Target& target, const Target& source) {
  FileSystem& fs = real_file_system();
  if (target.cluster) return {};
  if (source.cluster) return Audience::of_unknown_source(fs, target.log_directory);
  Audience audience;
  for (const PartitionDirectory& partition : LocalTarget(fs, source).partitions())
    audience = readers_of(partition, target.log_directory, audience);
  return audience;
}

/// The end of `text` in at most `room` bytes, without a last line end or a broken first character.
Bytes last_words(Bytes text, size_t room) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  text.remove_prefix(text.size() - std::min(text.size(), room));
  for (int skipped = 0; skipped < 3 && !text.empty() && (text.front() & 0xc0) == 0x80; ++skipped)
    text.remove_prefix(1);
  return text;
}

}  // namespace

void JobOutput::open_output(const Target& target, const Target& source) {
  output_ = open(target, source, {}, /*keeps_all_headers=*/false);
}

void JobOutput::open_dead_letter(const Target& target, const Target& source) {
  if (target.lies_beside(real_file_system(), source) &&
      source.selects({target.topic, target.partition.value_or(source.partition.value_or(0))})) {
    fail(ErrorCode::invalid_argument,
         "the dead letter {} is part of {}, so what fails would come back for ever", target.path,
         source.path);
  }
  // A record that only just fits its topic must fit here with more headers.
  dead_letter_ = open(target, source, {{"max.message.bytes", "16M"}}, /*keeps_all_headers=*/true);
}

JobOutput::Outlet JobOutput::open(const Target& target, const Target& source, Properties settings_if_new,
                                  bool keeps_all_headers) {
  const size_t destination = committer_.add_destination(
      target, {.new_topic = {.set = std::move(settings_if_new), .audience = audience_for(target, source)},
               .notify = warn});
  Outlet outlet{destination,
                {.partition = target.partition, .notify = warn, .keeps_all_headers = keeps_all_headers}};
  outlet.producer = make_producer(outlet);  // It refuses a partition that is missing.
  return outlet;
}

std::unique_ptr<Producer> JobOutput::make_producer(const Outlet& outlet) {
  return std::make_unique<Producer>(committer_.staging_sink(outlet.destination, staged_), outlet.options);
}

void JobOutput::stage(QueuedJob& job) {
  for (const JobOutcome& outcome : std::exchange(job.outcomes, {})) {
    const std::span<const Record> records = std::span(job.records).subspan(job.done, outcome.records);
    const std::optional<std::string>& failure = outcome.last_run.failure;
    if (failure || !outcome.output.empty()) add_step(job, records, outcome);
    if (failure)
      job.dead_letters.push_back(
          fmt::format("{}: {}; sent to the dead letter", name_of(job.id, records), *failure));
    job.done += outcome.records;
  }
}

/// After an error, the producer and staged_ hold a part of this outcome. The jobs before it may still be
/// running, and their steps must not get that part, so neither is used again.
void JobOutput::add_step(QueuedJob& job, std::span<const Record> records, const JobOutcome& outcome) {
  const bool has_failed = outcome.last_run.failure.has_value();
  Outlet& outlet = has_failed ? dead_letter_.value() : output_.value();
  std::unique_ptr<Producer> producer = std::move(outlet.producer);
  if (!producer) producer = make_producer(outlet);
  const ScopeExit drop_rest([&] { staged_ = {}; });
  has_failed ? send_dead_letter(*producer, job.id, records.front(), outcome)
             : send_output(*producer, outcome.output.view(), "the output for " + name_of(job.id, records));
  producer->flush();
  if (!staged_.empty())
    job.steps.push_back(
        {outlet.destination, std::move(staged_), records.back().offset + 1, fingerprint_of(records.back())});
  outlet.producer = std::move(producer);
}

void JobOutput::send_output(Producer& producer, Bytes output, const std::string& source) {
  constexpr size_t piece_bytes = 4 * mib;  // So that a large output is not copied whole.
  producer.tick();
  Splitter items(parser_.framing(), 0);
  Feeder feeder(parser_, producer, /*skip_bad=*/false);
  while (!output.empty()) {
    items.make_room().append(output.substr(0, piece_bytes));
    output.remove_prefix(std::min(piece_bytes, output.size()));
    if (output.empty()) items.end_input();
    feeder.drain(items, source);
  }
}

void JobOutput::send_dead_letter(Producer& producer, const TopicPartition& id, Record record,
                                 const JobOutcome& outcome) {
  const RunResult& run = outcome.last_run;
  HeaderList headers = without_dead_letter_headers(record.headers);
  headers.add({dead_letter_header::topic, id.topic});
  headers.add({dead_letter_header::partition, fmt::to_string(id.partition)});
  headers.add({dead_letter_header::offset, fmt::to_string(record.offset.value)});
  headers.add({dead_letter_header::timestamp, fmt::to_string(epoch_ms(record.timestamp))});
  headers.add({dead_letter_header::group, group_});
  headers.add({dead_letter_header::attempts, fmt::to_string(outcome.attempts)});
  headers.add({dead_letter_header::cause, run.failure.value()});
  headers.add({dead_letter_header::status, fmt::to_string(run.status)});
  record.timestamp = wall_clock();  // With its old one, retention might delete it at once.
  try {
    producer.tick();
    // The end of stderr is cut to what the topic has room for.
    record.headers = headers.view();
    constexpr size_t header_overhead = 32;
    const size_t size = BatchBuilder::size_alone(record) + header_overhead;
    const size_t room = producer.max_record_bytes() - std::min(size, producer.max_record_bytes());
    if (const Bytes words = last_words(run.error_output, room); !words.empty())
      headers.add({dead_letter_header::error_output, words});
    record.headers = headers.view();
    producer.send(record);
  } catch (const Error& error) {
    throw error.within(fmt::format("{}: {}; not committed, as the dead letter did not take it",
                                   name_of(id, {&record, 1}), *run.failure));
  }
}

}  // namespace klog
