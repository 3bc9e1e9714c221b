#pragma once

#include <functional>
#include <set>

#include "libklog/client/producer.h"
#include "libklog/client/source/source_sink.h"
#include "libklog/client/source/survey.h"

namespace klog {

struct SourceOptions {
  std::string name = {};
  Path file = {};
  Framing framing = {};  ///< Lines, delimited or length-prefixed.
  bool follows = false;
};

/// Stores each whole item of a growing, rotated file exactly once. survey() says which files hold items that
/// have not been taken, and SourceSink makes taking and storing them one step. For one thread.
class Shipper {
 public:
  /// Sends the splitter's complete items to producer(). If one stops it, it tells the splitter and throws.
  using Drain = std::function<void(Splitter& splitter, const std::string& file)>;

  /// Waits until no other run has this source, and finishes what the last one left. A round, not a batch,
  /// waits for the producer's linger.
  Shipper(FileSystem& fs, const Target& target, SourceOptions source, const SinkOptions& sink,
          ProducerOptions producer);

  Producer& producer() { return *producer_; }

  /// Stores all that is there, and if it follows, all that comes. Returns false if `interrupt` came first.
  /// Then, and at a bad item, the items before are stored. Call it once.
  bool run(const Drain& drain, int interrupt);

 private:
  enum class Outcome { caught_up, changed, interrupted };

  void watch(Watcher& watcher, const Path& live);
  bool look(const Path& live, bool must_survey);
  void check_for_absence(const Path& live);
  Outcome read_generations(const Drain& drain, int interrupt);
  Outcome read_to_end(Generation& generation, const Drain& drain, int interrupt);
  void take_items(Generation& generation, const Drain& drain);
  void finish(Generation& generation, const Drain& drain);
  void storing_before_bad_item(const std::function<void()>& read);
  SourcePosition position() const;
  void commit();

  FileSystem* fs_;
  SourceOptions source_;
  Notify notify_;
  Duration linger_;
  SourceSink* sink_;  ///< The producer owns it.
  std::optional<Producer> producer_;

  std::string file_name_;
  Siblings rotation_;
  std::vector<Generation> generations_;
  bool told_of_absence_ = false;
  std::set<std::shared_ptr<GenerationReader>> unsynced_inputs_;  ///< Those that the round has taken from.
  int64_t round_input_bytes_ = 0;
  Deadline commit_due_ = no_deadline;
};

}  // namespace klog
