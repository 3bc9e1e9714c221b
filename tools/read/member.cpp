#include "tools/read/member.h"

#include "tools/read/pipe_sink.h"
#include "tools/shared/cli/interrupt.h"
#include "tools/shared/output/stdout_file.h"

namespace klog {
namespace {

/// For a standard output that is no pipe. A flush also syncs it, if it is a file.
class SyncingSink final : public RecordSink {
 public:
  explicit SyncingSink(RecordSink& printer) : printer_(printer) {}

  void take(const TopicPartition& id, std::span<const Record> records) override {
    printer_.take(id, records);
  }
  void take(const Batch& batch) override { printer_.take(batch); }
  void flush() override {
    printer_.flush();
    file_.sync();
  }

 private:
  RecordSink& printer_;
  StdoutFile file_;
};

}  // namespace

void print_as_member(GroupConsumer& consumer, const Selection& selection, RecordSink& printer, Output& output,
                     const WaitLimit& limit) {
  if (!StdoutPipe::is_present()) {
    SyncingSink sink(printer);
    scan_group(consumer, selection, sink, limit);
    return;
  }
  const bool is_counted = selection.count != INT64_MAX;
  PipeSink sink(printer, output, is_counted, limit);
  scan_group(consumer, selection, sink, limit);
  sink.explain_unconfirmed();
  if (is_counted && sink.is_cut_short() && Interrupt::stop_signal() == 0)
    fail(ErrorCode::condition_failed, "the time was up before standard output had room for all records");
}

}  // namespace klog
