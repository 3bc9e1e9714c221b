#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include "libklog/base/tasks/job.h"
#include "libklog/metadata/store/metadata_cache.h"
#include "libklog/storage/fs/file_stamp.h"
#include "libklog/storage/partition/relocation.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// The MetadataCache of a lone server, which leads all that its directory holds, whoever has put it there.
///
/// What a local tool changes counts at once. Tools replace files, which changes the log directory's time, so
/// one stat tells whether a parsed topic is still good. A topic's own files are checked when that time has
/// changed, after look_again(), and at least once a second while the topic is in use.
///
/// Clients name topics only by id, so each topic needs one that is its alone. A topic of an old Kafka has
/// none, and one that was copied by hand shares its original's. Those are known by Uuid::stand_in_for().
class DirectoryCache final : public MetadataCache {
 public:
  DirectoryCache(LogDirectory directory, BrokerId self, Executor& background);

  /// If the topic has just gone, it first waits for a move of the directory to end.
  std::shared_ptr<const TopicMetadata> find(const std::string& name) override;
  std::map<std::string, std::string> names_of(const std::vector<std::string>& ids) override;
  Uuid id_of(const TopicMetadata& topic) override;
  std::shared_ptr<const TopicMetadata> find_known_by_id(const std::string& id) override;
  std::vector<std::string> topic_names() override { return directory_.topic_names(); }
  int64_t partition_count() override;
  Properties defaults() override { return directory_.defaults(); }
  std::shared_ptr<const BrokerRoster> roster() override { return roster_; }
  void look_again() override { ++generation_; }

  /// Like find(), without waiting, for a topic that the server has deleted itself.
  void refresh(const std::string& name) { look_up(name, nullptr); }
  /// An entry of the log directory has changed. A local tool may have deleted a topic that nobody asks for
  /// again, whose files would stay open, so the cache soon looks for such topics. It does not block.
  void directory_has_changed();

 private:
  /// When a topic's own files were last found to be as they were parsed.
  struct Check {
    FileStamp directory;
    uint64_t generation = 0;
    Deadline expires;

    bool still_holds(const Check& now) const {
      return directory == now.directory && generation == now.generation && !has_passed(expires);
    }
  };
  struct Entry {
    std::array<FileStamp, 3> files;
    Check check;
    std::shared_ptr<const TopicMetadata> topic;
  };

  FileStamp stamp_of(const Path& path) const { return FileStamp::of(directory_.fs(), path); }
  Check begin_check() const;
  void look_up_all();
  std::vector<std::string> names_under(const std::string& id);
  std::shared_ptr<const TopicMetadata> look_up(const std::string& name, MovePatience* patience);
  std::shared_ptr<const TopicMetadata> read(const std::string& name, const TopicMetadata* before,
                                            MovePatience* patience) const;
  void keep(const std::string& name, const Entry& found);
  Deadline review();

  const LogDirectory directory_;
  const std::shared_ptr<const BrokerRoster> roster_;
  std::atomic<uint64_t> generation_ = 0;
  std::atomic<Deadline> review_due_ = no_deadline;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  /// Each entry's name, under its topic's own id and under its stand-in.
  std::set<std::pair<std::string, std::string>> names_by_id_;
  Check all_topics_;  ///< When every topic last had an entry.
  // Only the reviewer uses these two.
  std::optional<uint64_t> reviewed_lineage_;  ///< See DirectorySummary.
  Deadline reviewer_rests_until_;
  Job reviewer_;
};

}  // namespace klog
