#include "libklog/storage/fs/permissions.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

namespace klog {
namespace {

constexpr int owner_shift = 6;
constexpr int group_shift = 3;

bool includes_bits(mode_t allowed, mode_t wanted) { return (allowed & wanted) == wanted; }

}  // namespace

Account Account::of(uid_t uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> texts(1024);
  while (::getpwuid_r(uid, &entry, texts.data(), texts.size(), &found) == ERANGE)
    texts.resize(2 * texts.size());
  if (found == nullptr) return {uid};

  Account account{uid, entry.pw_name};
  int count = 0;
  while (::getgrouplist(entry.pw_name, entry.pw_gid, account.groups.data(), &count) < 0 &&
         count > std::ssize(account.groups)) {
    account.groups.resize(count);
  }
  account.groups.resize(count);
  return account;
}

bool Permissions::allow(const Account& account, mode_t wanted) const {
  if (account.uid == owner) return includes_bits(mode >> owner_shift, wanted);
  const auto is_in = [&](gid_t id) { return std::ranges::count(account.groups, id) > 0; };
  if (access_list.empty()) return includes_bits(is_in(group) ? mode >> group_shift : mode, wanted);

  for (const Grant& grant : access_list) {
    if (!grant.is_for_group && grant.id == account.uid) return includes_bits(grant.allowed, wanted);
  }
  bool is_in_listed_group = false;
  for (const Grant& grant : access_list) {
    if (!grant.is_for_group || !is_in(grant.id)) continue;
    if (includes_bits(grant.allowed, wanted)) return true;
    is_in_listed_group = true;
  }
  return !is_in_listed_group && includes_bits(mode, wanted);
}

bool Permissions::allow_everybody(mode_t wanted) const {
  return includes_bits(mode, wanted) && allow_group(wanted);
}

bool Permissions::allow_group(mode_t wanted) const {
  return includes_bits(mode >> group_shift, wanted) &&
         std::ranges::all_of(access_list,
                             [&](const Grant& grant) { return includes_bits(grant.allowed, wanted); });
}

bool Permissions::favour_group() const {
  return (mode & S_IWGRP) != 0 || !includes_bits(mode, (mode & S_IRWXG) >> group_shift);
}

}  // namespace klog
