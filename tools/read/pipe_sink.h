#pragma once

#include <deque>
#include <set>

#include "libklog/client/group_scan.h"
#include "tools/read/stdout_pipe.h"
#include "tools/shared/output/output.h"

namespace klog {

/// Prints a member's records to a pipe, and confirms those that the pipe's reader has taken.
///
/// A reader such as head(1) takes more than it uses, and then hangs up. So what is taken is confirmed only if
/// the reader is still there a moment later, unless the user has said how many records the reader wants.
class PipeSink final : public ConfirmingSink {
 public:
  /// `printer` formats into `output`, whose writes this takes over while it lives. With `is_counted`,
  /// whatever is taken is confirmed at once. Shortly after `limit` it stops waiting for the reader.
  PipeSink(RecordSink& printer, Output& output, bool is_counted, const WaitLimit& limit);
  ~PipeSink() override;
  PipeSink(const PipeSink&) = delete;
  PipeSink& operator=(const PipeSink&) = delete;

  void take(const TopicPartition& id, std::span<const Record> records) override;
  void take(const Batch& batch) override { printer_.take(batch); }
  void flush() override { printer_.flush(); }

  void reach(const Positions& positions) override;
  Positions confirmed() override;
  Deadline next_confirmation() const override;
  void forget(const TopicPartition& id) override;
  bool has_ended() const override { return pipe_.has_hung_up() || is_cut_short_; }

  /// Says on standard error why some records are not confirmed, if there are any.
  void explain_unconfirmed() const;
  /// Whether the limit came before the pipe had room for all records.
  bool is_cut_short() const { return is_cut_short_; }

 private:
  /// Once the first `bytes` of the output are confirmed, the partition has come as far as `next`.
  struct Mark {
    int64_t bytes;
    const TopicPartition* id;
    Offset next;
  };

  /// The reader has taken `bytes`, which are confirmed if it is still there at `due`.
  struct Probation {
    int64_t bytes;
    Deadline due;
  };

  void mark(const TopicPartition* id, Offset next);
  void write(Bytes bytes);
  void complete_record(Bytes rest);
  bool has_lost_patience();
  void watch_reader();

  RecordSink& printer_;
  Output& output_;
  bool is_counted_;
  WaitLimit limit_;
  StdoutPipe pipe_;

  std::set<TopicPartition> ids_;  ///< What the marks point to.
  std::deque<Mark> marks_;        ///< By rising bytes.
  size_t records_since_reach_ = 0;
  std::deque<Probation> probations_;
  int64_t flushed_bytes_ = 0;  ///< Those that were dropped after the end too.
  int64_t taken_bytes_ = 0;
  int64_t confirmed_bytes_ = 0;

  Duration look_pause_{1};
  Deadline look_due_;
  Deadline patience_end_ = no_deadline;  ///< It is set when the limit has come.
  bool has_given_up_ = false;            ///< What the reader takes from now on does not count.
  bool is_cut_short_ = false;
};

}  // namespace klog
