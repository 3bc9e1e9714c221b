#include "libklog/broker/broker.h"

#include <sys/resource.h>

#include "libklog/broker/handlers/routes.h"
#include "libklog/broker/maintenance.h"
#include "libklog/protocol/wire.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

/// Only where they differ, so that a server starts on a full disk.
LogDirectory with_defaults(const LogDirectory& directory, const Properties& defaults) {
  if (!std::ranges::includes(directory.defaults(), defaults))
    TopicEditor(directory).alter_defaults({.set = defaults});
  return directory;
}

WriteClaim create_and_claim(const LogDirectory& directory) {
  make_directories(directory.fs(), directory.path());
  return {directory.fs(), directory.path()};
}

std::unique_ptr<File> lock_for_serving(const LogDirectory& directory) {
  auto lock = directory.fs().open(directory.entry(file_name::serve_lock), OpenMode::lock);
  if (!lock->try_lock(0, LockMode::exclusive)) {
    fail(ErrorCode::busy, "{} is being served already, by process {}", directory.path(),
         lock->lock_holder(0).value_or(0));
  }
  return lock;
}

/// Made from the directory's identity, so that it needs no file, and no room on a full disk.
std::string cluster_id_of(const LogDirectory& directory) {
  const FileId id = directory.fs().info(directory.path()).value_or(FileInfo()).id;
  Uuid uuid;
  store_big_endian(uuid.bytes.data(), id.born.time_since_epoch().count());
  store_big_endian(uuid.bytes.data() + sizeof(int64_t), id.inode + 1);
  return uuid.text();
}

/// Each takes six descriptors, and connections need most of what there is.
size_t max_open_partitions() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<rlim_t>(files.rlim_cur / 16, 1, 2048);
}

}  // namespace

Broker::Broker(const LogDirectory& its_directory, BrokerConfig its_config, const Notify& notify)
    : directory(its_directory),
      config(std::move(its_config)),
      log(notify),
      claim_(create_and_claim(directory)),
      serve_lock_(lock_for_serving(directory)),
      cluster_id(cluster_id_of(directory)),
      workers(log),
      topics(with_defaults(directory, config.topic_defaults)),
      feeds(directory, log),
      appenders(directory, claim_, log, max_open_partitions()),
      groups(directory, workers, log, config.groups) {}

Broker::~Broker() {
  stop_.request_stop();
  workers.stop();
}

void Broker::take(std::shared_ptr<Exchange> exchange) {
  workers.run([this, exchange = std::move(exchange)] { route(*this, exchange); });
}

void Broker::maintain_every(Duration interval) {
  workers.run([this, interval] {
    maintain(directory, log, stop_.get_token());
    workers.run_at(deadline_after(interval), [this, interval] { maintain_every(interval); });
  });
}

std::unique_ptr<Admin> Broker::admin() const {
  return make_admin(
      directory.fs(),
      {.kind = Target::Kind::directory, .path = directory.path(), .log_directory = directory.path()}, log);
}

void Broker::check_room_for(int64_t partitions) const {
  partitions +=
      std::ranges::count(directory.fs().list(directory.path()), FileType::directory, &DirectoryEntry::type);
  if (partitions > config.max_partitions) {
    refuse(KafkaError::policy_violation, "that would make {} partitions, and max.partitions is {}",
           partitions, config.max_partitions);
  }
}

}  // namespace klog
