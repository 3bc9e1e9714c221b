#include "libklog/broker/access/access_control.h"

#include "libklog/base/escape.h"
#include "libklog/format/file_names.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

/// Looking at the files for each request would cost more than all the checks.
constexpr Duration age_for_requests{10};

/// Such a peer's key is SCRAM's stored key. A name would not do: it may have been removed and added again.
bool has_current_password(const UserList& users, const Peer& peer) {
  const auto found = users.passwords().find(peer.user);
  return found != users.passwords().end() && std::ranges::any_of(found->second, [&](const auto& entry) {
           return entry.second.stored_key == peer.key;
         });
}

}  // namespace

AccessControl::AccessControl(LogDirectory directory, SecurityConfig config, KnowsBroker knows_broker,
                             Notify log)
    : directory_(std::move(directory)),
      config_(std::move(config)),
      knows_broker_(std::move(knows_broker)),
      log_(std::move(log)) {
  if (is_on()) {
    read_changed([](const std::string& message) { throw Error(ErrorCode::bad_input, message); });
  } else if (const Path rules = directory_.entry(file_name::acls); directory_.fs().exists(rules)) {
    log_(fmt::format("{} has no effect, as authentication is off", rules));
  }
}

ScramCredential AccessControl::credential_of(const std::string& user, SaslMechanism mechanism) {
  return lists(Duration(0)).users->credential_of(user, mechanism);
}

std::optional<std::string> AccessControl::owner_of(const std::string& public_key) {
  const auto users = lists(Duration(0)).users;
  if (users->owners().contains(public_key)) return users->owners().at(public_key);
  return is_brokers(public_key) ? std::optional<std::string>("broker") : std::nullopt;
}

bool AccessControl::is_brokers(const std::string& public_key) const {
  const auto& own = config_.listeners.curve;
  return own && !public_key.empty() && (public_key == own->public_key || knows_broker_(public_key));
}

Permits AccessControl::permits_of(const Peer& peer) {
  if (!is_on()) return {peer, nullptr, log_};
  // By its key, so that no user becomes a broker by a name.
  if (peer.proof == Peer::Proof::key && is_brokers(peer.key)) return {peer, nullptr, log_};
  Lists now = lists(age_for_requests);
  if (peer.proof == Peer::Proof::key) {
    const auto owner = now.users->owners().find(peer.key);
    if (owner == now.users->owners().end() || owner->second != peer.user)
      fail(ErrorCode::not_permitted, "the key of {} has been removed", quote(peer.user));
  } else if (peer.proof == Peer::Proof::password && !has_current_password(*now.users, peer)) {
    fail(ErrorCode::not_permitted, "the password of {} has been changed or removed", quote(peer.user));
  }
  return {peer, config_.super_users.contains(peer.user) ? nullptr : std::move(now.rules), log_};
}

AccessControl::Lists AccessControl::lists(Duration max_age) {
  const std::lock_guard guard(mutex_);
  if (const Deadline now = Deadline::clock::now(); is_on() && now - looked_ >= max_age) {
    looked_ = now;
    read_changed([&](const std::string& message) { log_(message + "; its former content still holds"); });
  }
  return lists_;
}

void AccessControl::read_changed(const Notify& complain) {
  const auto read = [&](std::string_view name, Stamp& stamp, const std::function<void(Bytes)>& take) {
    try {
      read_if_changed(name, stamp, take);
    } catch (const Error& error) {
      complain(error.what());
    }
  };
  read(file_name::users, users_stamp_,
       [&](Bytes file) { lists_.users = std::make_shared<UserList>(UserList::decode(file)); });
  read(file_name::acls, rules_stamp_,
       [&](Bytes file) { lists_.rules = std::make_shared<RuleIndex>(decode_rules(file)); });
}

void AccessControl::read_if_changed(std::string_view name, Stamp& stamp,
                                    const std::function<void(Bytes)>& take) const {
  const Path path = directory_.entry(name);
  const auto info = directory_.fs().info(path);
  const Stamp fresh = info ? Stamp(info->id, info->modified, info->size) : Stamp();
  if (fresh == stamp) return;
  const std::string content =
      read_whole_file(directory_.fs(), path, OpenMode::read_through_link).value_or("");
  // Only now, since a failure to read may pass, while the same content would fail again.
  stamp = fresh;
  parse_file(path, [&] { take(content); });
}

}  // namespace klog
