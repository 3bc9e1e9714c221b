#include <unistd.h>

#include <algorithm>
#include <map>

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/net/security/scram_credential.h"
#include "tools/cluster/access_target.h"
#include "tools/cluster/subcommands.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/completion.h"
#include "tools/shared/input/input_file.h"
#include "tools/shared/output/report.h"

namespace klog {
namespace {

using PasswordChange = AlterUserScramCredentialsRequest;

constexpr size_t max_password_bytes = 1024;

struct UserOptions {
  AccessTarget target;
  std::string user;
  std::optional<std::string> password_file;
  std::vector<std::string> key_files;
  int32_t iterations = default_scram_iterations;
  bool only_password = false;
  bool json = false;
};

struct User {
  std::vector<SaslMechanism> mechanisms;
  std::vector<std::string> keys;
};

std::string ask_for_password() {
  const auto ask = [](const char* prompt) -> std::string {
    const char* typed = ::getpass(prompt);
    return typed != nullptr ? typed : "";
  };
  std::string password = ask("New password: ");
  if (ask("Once more: ") != password) fail(ErrorCode::bad_input, "the two differ");
  return password;
}

std::string read_first_line(const std::string& path) {
  InputFile input(path, /*is_text=*/true);
  ByteBuffer text;
  while (text.size() <= max_password_bytes && input.read(text, {}) != InputFile::Result::ended) {
  }
  return std::string(text.view().substr(0, text.view().find_first_of("\r\n")));
}

std::string read_password(const std::optional<std::string>& file) {
  std::string password =
      !file && ::isatty(STDIN_FILENO) != 0 ? ask_for_password() : read_first_line(file.value_or("-"));
  // Blanks that an editor has left at the end of the line do not count in a client's settings either.
  if (file && *file != "-") password.erase(password.find_last_not_of(" \t") + 1);
  if (password.empty() || password.size() > max_password_bytes || password.find('\0') != std::string::npos)
    fail(ErrorCode::bad_input, "a password is one line of 1 to {} bytes", max_password_bytes);
  if (trim(password) != password)
    fail(ErrorCode::bad_input,
         "a password cannot begin or end with a blank, which a client's settings would lose");
  return password;
}

std::vector<UserKey> read_keys(const UserOptions& options) {
  std::vector<UserKey> keys;
  for (const std::string& file : options.key_files) {
    for (const std::string& key : load_public_keys(file)) keys.push_back({options.user, key});
  }
  return keys;
}

void change_passwords(AccessTarget& target, const PasswordChange& change) {
  const auto check = [&](const PasswordChange::Response& response) {
    for (const auto& result : response.results) target.check(result);
  };
  const auto response = target.ask(change);
  if (response.results.empty() || response.results.front().error != KafkaError::duplicate_resource)
    return check(response);
  // Kafka takes only one mechanism of a user at a time.
  for (const auto& removal : change.removals) check(target.ask(PasswordChange{.removals = {removal}}));
  for (const auto& password : change.passwords) check(target.ask(PasswordChange{.passwords = {password}}));
}

std::map<std::string, User> find_users(AccessTarget& target) {
  std::map<std::string, User> users;
  const auto passwords = target.ask(DescribeUserScramCredentialsRequest());
  target.check(passwords);
  for (const auto& result : passwords.results) {
    for (const auto& credential : result.credentials) {
      const auto mechanism = static_cast<SaslMechanism>(credential.mechanism);
      if (is_scram(mechanism)) users[result.user].mechanisms.push_back(mechanism);
    }
  }
  unless_error(ErrorCode::unsupported, [&] {  // Kafka has no keys.
    const UserKeysResponse response = target.ask(DescribeUserKeysRequest());
    target.check(response);
    for (const auto& [user, key] : response.keys) users[user].keys.push_back(key);
  });
  return users;
}

ExitStatus add(UserOptions& options) {
  const std::vector<UserKey> keys = read_keys(options);
  PasswordChange change;
  if (keys.empty() || options.password_file) {
    const std::string password = read_password(options.password_file);
    for (const SaslMechanism mechanism : scram_mechanisms) {
      const std::string salt = new_salt();
      change.passwords.push_back({options.user,
                                  static_cast<int8_t>(mechanism),
                                  options.iterations,
                                  {salt},
                                  {salt_password(mechanism, password, salt, options.iterations)}});
    }
  }
  if (!keys.empty()) options.target.check(options.target.ask(AlterUserKeysRequest{.additions = keys}));
  if (!change.passwords.empty()) change_passwords(options.target, change);
  return ExitStatus::done;
}

ExitStatus remove_user(UserOptions& options) {
  std::vector<UserKey> keys = read_keys(options);
  const bool removes_all = keys.empty() && !options.only_password;
  const User user = find_users(options.target)[options.user];
  const auto lacks = [&](std::string_view what) {
    fail(ErrorCode::not_found, "{} has no user {}{}; 'klog-cluster user list' shows those that it has",
         options.target.name(), quote(options.user), what);
  };
  if (user.keys.empty() && user.mechanisms.empty()) lacks("");
  if (options.only_password && user.mechanisms.empty()) lacks(" with a password");
  for (const UserKey& given : keys) {
    if (std::ranges::count(user.keys, given.key) == 0) lacks(" with that key");
  }
  if (removes_all) {
    for (const std::string& key : user.keys) keys.push_back({options.user, key});
  }
  if (!keys.empty()) options.target.check(options.target.ask(AlterUserKeysRequest{.removals = keys}));
  PasswordChange change;
  for (const SaslMechanism mechanism : user.mechanisms)
    change.removals.push_back({options.user, static_cast<int8_t>(mechanism)});
  if ((removes_all || options.only_password) && !change.removals.empty())
    change_passwords(options.target, change);
  return ExitStatus::done;
}

Cell cell_of(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(Cell(word).json);
  return Cell::of(words.empty() ? "-" : printable(fmt::format("{}", fmt::join(words, " "))),
                  fmt::format("[{}]", fmt::join(quoted, ",")));
}

ExitStatus list(UserOptions& options) {
  Output output;
  Report report(output, {{"user"}, {"mechanisms"}, {"keys"}}, options.json);
  for (const auto& [name, user] : find_users(options.target)) {
    std::vector<std::string> mechanisms;
    for (const SaslMechanism mechanism : user.mechanisms) mechanisms.emplace_back(name_of(mechanism));
    report.add({name, cell_of(mechanisms), cell_of(user.keys)});
  }
  report.finish();
  return ExitStatus::done;
}

int32_t parse_iterations(const std::string& text) {
  const int64_t count = parse_count(text);
  if (count < min_scram_iterations || count > max_scram_iterations)
    fail(ErrorCode::invalid_argument, "it must be from {} to {}", min_scram_iterations, max_scram_iterations);
  return static_cast<int32_t>(count);
}

}  // namespace

void declare_user(Command& tool) {
  Command& user = tool.subcommand("user", "Add, remove and list users, with their passwords and keys.");
  const auto options = std::make_shared<UserOptions>();
  const auto declare = [&](std::string_view word, std::string summary, auto run) -> Command& {
    Command& command = user.subcommand(word, std::move(summary));
    options->target.declare(command);
    if (word != "list") command.argument("USER", "The user's name.", store(options->user));
    command.run = [options, run] { return run(*options); };
    return command;
  };

  Command& adding = declare("add", "Set a user's password, or give it a key.", add);
  adding
      .option("--password-file", "FILE",
              "Its first line is the password. Without this and --key: standard input, or a prompt.",
              store(options->password_file))
      .completes(complete_file);
  adding.option("--key", "FILE", "A .pub file from keygen. Repeatable.", collect(options->key_files))
      .repeatable()
      .completes(complete_file);
  adding.option("--iterations", "N", "Of the password's hash, from 4096 to 16384. Default: 8192.",
                store(options->iterations, parse_iterations));

  Command& removing = declare("remove", "Remove a user, or only its password or a key.", remove_user);
  removing.flag("--password", "Only the password.", options->only_password);
  removing.option("--key", "FILE", "Only the key in this .pub file. Repeatable.", collect(options->key_files))
      .repeatable()
      .completes(complete_file);

  declare_json(declare("list", "Print the users, with their mechanisms and public keys.", list),
               options->json);
  user.epilogue = R"(
Examples:
  klog-cluster user add data shop --password-file shop.password
  klog-cluster user add tcp://one billing --key billing.pub --config admin.conf
)";
}

}  // namespace klog
