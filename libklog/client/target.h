#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "libklog/client/topic_pattern.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

struct ClientOptions;
struct ClusterAddress;

/// The data that a tool works on, as every tool names it.
struct Target {
  enum class Kind {
    directory,  ///< data
    topic,      ///< data/orders
    partition,  ///< data/orders-2
    copy,       ///< A partition's directory under a name that is no partition's. Only for reading.
    file,       ///< data/orders-2/00000000000000000000.log, wherever it was copied to. Only for reading.
  };

  Kind kind;
  Path path;  ///< As it was written.
  Path log_directory = {};
  std::string topic = {};
  std::optional<int32_t> partition = {};    ///< Set for a topic or a directory, it narrows them.
  std::optional<TopicPattern> topics = {};  ///< Narrows a directory.
  /// Only for a URL, which is a directory or a topic. Its `log_directory` is the URL without the topic.
  std::shared_ptr<const ClusterAddress> cluster = {};

  /// Narrows it to one partition. It is an ErrorCode::invalid_argument if it names another already.
  void select_partition(int32_t number);
  /// Whether it stands for this partition of its log directory, should there be one.
  bool selects(const TopicPartition& id) const;
  /// Readers of a log directory leave out Kafka's own topics, unless `topics` asks for them.
  bool hides(std::string_view name) const;
  bool selects_all() const { return kind == Kind::directory && !topics && !partition; }
  /// Whether the two have one log directory, by whatever paths.
  bool lies_beside(FileSystem& fs, const Target& other) const;
  /// What no group can read is an ErrorCode::invalid_argument.
  void check_fit_for_groups() const;
};

inline bool is_url(std::string_view text) { return text.find("://") != std::string_view::npos; }

/// kafka://host:9092/orders, tcp://one,two:7451/orders or ipc:///run/klog.sock/orders, each also without the
/// topic. It does not connect. The other parsers refuse a URL.
Target parse_url(FileSystem& fs, std::string_view text, const ClientOptions& options);

/// What a path means depends on what is there. A missing one is an ErrorCode::not_found.
Target parse_target(FileSystem& fs, std::string_view text);

/// The same for a writer: the topic may be missing, and the target must be a topic or a partition.
Target parse_target_to_write(FileSystem& fs, std::string_view text);

/// A topic, whatever its name looks like. A log directory is an ErrorCode::invalid_argument.
Target parse_topic_to_create(FileSystem& fs, std::string_view text);

/// A log directory, which may be missing. A topic or a partition is an ErrorCode::invalid_argument.
Target parse_as_log_directory(FileSystem& fs, std::string_view text);

// These two take the text at its word, whatever is there.
Target parse_as_topic(std::string_view text);
Target parse_as_directory(std::string_view text);

}  // namespace klog
