#include "tools/group/worker.h"

#include <poll.h>
#include <unistd.h>

#include "libklog/base/base64.h"
#include "libklog/base/text.h"
#include "libklog/client/dead_letter.h"
#include "tools/shared/cli/interrupt.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/input/feeder.h"

namespace klog {
namespace {

/// Linux starts no program that has a variable of more than 128 KiB, and base64 adds a third.
constexpr size_t max_key_in_variable = 64 * kib;
constexpr Duration max_doubled_backoff = std::chrono::minutes(5);

void stop_if_asked() {
  if (Interrupt::stop_signal() != 0) throw WorkerStopped();
}

/// Without a reader, every run that prints would fail, and the topic would drain into the dead letter.
void check_standard_output() {
  pollfd output{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  if (::poll(&output, 1, 0) > 0)
    fail(ErrorCode::io, "the command has failed and nobody reads standard output; not committed");
}

void add_key(const NullableBytes& nullable, Variables& variables) {
  const Bytes key = nullable.value_or("");
  variables["KLOG_KEY_SIZE"] = fmt::to_string(nullable ? std::ssize(key) : -1);
  variables["KLOG_KEY"] = variables["KLOG_KEY_BASE64"] = std::nullopt;
  if (key.size() > max_key_in_variable) return;
  if (key.find('\0') == Bytes::npos) variables["KLOG_KEY"] = key;
  ByteBuffer encoded;
  append_base64(key, encoded);
  variables["KLOG_KEY_BASE64"] = encoded.view();
}

}  // namespace

void Worker::take(const TopicPartition& id, std::span<const Record> records) {
  id_ = id;
  const auto keep = [&](Bytes bytes) -> Bytes { return bytes_.emplace_back(bytes); };
  for (Record record : records) {
    if (record.key) record.key = keep(*record.key);
    if (record.value) record.value = keep(*record.value);
    record.headers.encoded = keep(record.headers.encoded);
    records_.push_back(record);
  }
}

void Worker::take(const Batch& /*batch*/) {
  fail(ErrorCode::unsupported, "a worker takes records, not batches");
}

void Worker::flush() {
  if (records_.empty()) return;
  work(records_);
  if (output_ == nullptr) stdout_file_.sync();
  records_.clear();
  bytes_.clear();
}

void Worker::work(std::span<const Record> records) {
  const auto failure = try_with_retries(records);
  if (!failure) return;
  if (dead_letter_ == nullptr)
    fail(ErrorCode::bad_input,
         "{}: {}; not committed, so it comes again; --retries and --dead-letter let a worker go on",
         name_of(records), *failure);
  if (records.size() == 1) return give_up(records.front(), *failure);
  warn(fmt::format("{}: {}; running them one by one", name_of(records), *failure));
  for (const Record& record : records) work({&record, 1});
}

std::optional<std::string> Worker::try_with_retries(std::span<const Record> records) {
  ByteBuffer input;
  options_.format.append(id_, records, input);
  Variables variables = variables_for(records);
  Duration pause = options_.backoff;
  for (int64_t attempt = 1;; ++attempt) {
    stop_if_asked();
    variables["KLOG_ATTEMPT"] = fmt::to_string(attempt);
    ByteBuffer output;
    auto failure = program_.run(input.view(), variables, output_ != nullptr ? &output : nullptr);
    if (!failure && !output.empty()) store_output(output.view(), "the output for " + name_of(records));
    if (failure) {  // It may not be the record's fault.
      stop_if_asked();
      if (output_ == nullptr) check_standard_output();
    }
    if (!failure || attempt > options_.retries) return failure;
    warn(fmt::format("{}: {}; trying again in {}", name_of(records), *failure, format_duration(pause)));
    wait_readable(-1, {deadline_after(pause), options_.interrupt});
    if (pause < max_doubled_backoff) pause = std::min(2 * pause, max_doubled_backoff);
  }
}

Variables Worker::variables_for(std::span<const Record> records) const {
  const Record& first = records.front();
  Variables variables{{"KLOG_GROUP", options_.group},
                      {"KLOG_TOPIC", id_.topic},
                      {"KLOG_PARTITION", fmt::to_string(id_.partition)},
                      {"KLOG_OFFSET", fmt::to_string(first.offset.value)},
                      {"KLOG_TIMESTAMP", fmt::to_string(epoch_ms(first.timestamp))},
                      {"KLOG_COUNT", fmt::to_string(records.size())}};
  add_key(first.key, variables);
  return variables;
}

std::string Worker::name_of(std::span<const Record> records) const {
  return fmt::format("{}, {}", id_, OffsetRange{records.front().offset, records.back().offset + 1});
}

void Worker::store_output(Bytes output, const std::string& source) {
  Splitter lines(options_.output_parser.framing(), 0);
  lines.make_room().append(output);
  lines.end_input();
  output_->tick();
  Feeder(options_.output_parser, *output_, /*skip_bad=*/false).drain(lines, source);
  output_->flush();
}

void Worker::give_up(Record record, const std::string& cause) {
  const std::string name = name_of({&record, 1});
  HeaderList headers = without_dead_letter_headers(record.headers);
  headers.add({dead_letter_header::topic, id_.topic});
  headers.add({dead_letter_header::partition, fmt::to_string(id_.partition)});
  headers.add({dead_letter_header::offset, fmt::to_string(record.offset.value)});
  headers.add({dead_letter_header::timestamp, fmt::to_string(epoch_ms(record.timestamp))});
  headers.add({dead_letter_header::group, options_.group});
  headers.add({dead_letter_header::attempts, fmt::to_string(options_.retries + 1)});
  headers.add({dead_letter_header::cause, cause});
  record.headers = headers.view();
  record.timestamp = wall_clock();  // With its old one, retention might delete it at once.
  try {
    dead_letter_->tick();
    dead_letter_->send(record);
    dead_letter_->flush();
  } catch (const Error& error) {
    throw error.within(fmt::format("{}: {}; not committed, as the dead letter did not take it", name, cause));
  }
  ++given_up_;
  warn(fmt::format("{}: {}; sent to the dead letter", name, cause));
}

}  // namespace klog
