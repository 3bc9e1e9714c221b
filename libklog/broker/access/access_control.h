#pragma once

#include <map>
#include <mutex>

#include "libklog/broker/access/permits.h"
#include "libklog/broker/access/security_config.h"
#include "libklog/broker/access/user_list.h"
#include "libklog/storage/fs/file_stamp.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// A server's users and ACLs, from klog.users and klog.acls in its log directory. Any thread may call it.
class AccessControl final : public Credentials {
 public:
  /// Whether a broker of the cluster has this public key.
  using KnowsBroker = std::function<bool(const std::string& public_key)>;

  /// With authentication, a list of users or rules that cannot be read is an error. If one becomes unreadable
  /// later, the log hears of it and the list's old content holds.
  AccessControl(LogDirectory directory, SecurityConfig config, KnowsBroker knows_broker, Notify log);

  /// Whether there is authentication, and so whether rules apply.
  bool is_on() const { return config_.listeners.tells_users_apart(); }
  /// Whether the peer's requests need to be authorized. If not, the peer may do anything.
  bool restricts(const Peer& peer) const { return is_on() || peer.local_user; }

  /// The content of klog.users, klog.acls or klog.quotas as it is now. A missing file is empty.
  std::string read_file(std::string_view name) const;
  /// Without authentication, a rule in `file` is an ErrorCode::invalid_argument. `place` names the file.
  void check_rules_can_be_enforced(Bytes file, std::string_view place) const;

  ScramCredential credential_of(const std::string& user, SaslMechanism mechanism) override;
  std::optional<std::string> owner_of(const std::string& public_key) override;

  /// A peer whose user or key has been removed since it connected is an ErrorCode::not_permitted.
  Permits permits_of(const Peer& peer);

  /// Makes a change to the users or rules count at once. Otherwise it counts within some milliseconds.
  void look_again() { lists(Duration(0)); }
  /// Like look_again(), and also forgets the cached file permissions and Unix groups of the peer's user.
  void look_again(const Peer& peer);

 private:
  struct Lists {
    std::shared_ptr<const UserList> users = std::make_shared<UserList>();
    std::shared_ptr<const RuleIndex> rules = std::make_shared<RuleIndex>(AccessRules());
  };

  struct LocalUser {
    std::shared_ptr<FileRights> rights;
    Deadline expires;
  };

  std::shared_ptr<FileRights> file_rights_of(const Peer& peer);
  /// Checks the files for changes first, unless the last check is more recent than `max_age`.
  Lists lists(Duration max_age);
  void read_changed(const Notify& complain);
  /// Calls `take` with the file's content and updates `stamp`, unless the file still has that stamp.
  void read_if_changed(std::string_view name, FileStamp& stamp, const std::function<void(Bytes)>& take) const;
  bool is_brokers(const std::string& public_key) const;

  const LogDirectory directory_;
  const SecurityConfig config_;
  const KnowsBroker knows_broker_;
  const Notify log_;

  std::mutex mutex_;
  Lists lists_;
  FileStamp users_stamp_;
  FileStamp rules_stamp_;
  Deadline looked_;
  std::map<std::optional<uid_t>, LocalUser> local_users_;
};

}  // namespace klog
