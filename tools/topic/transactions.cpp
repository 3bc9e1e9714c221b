#include <algorithm>

#include "libklog/base/escape.h"
#include "libklog/client/transaction_admin.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/output/report.h"
#include "tools/topic/subcommands.h"

namespace klog {
namespace {

struct TransactionsOptions {
  TargetArgument target;
  std::optional<std::string> abort;
  bool json = false;
};

using TransactionList = std::vector<TransactionDescription>;

std::string_view name_of(TransactionDescription::State state) {
  using enum TransactionDescription::State;
  switch (state) {
    case ongoing: return "ongoing";
    case committing: return "committing";
    case aborting: return "aborting";
    case hanging: break;
  }
  return "hanging";
}

/// A hanging transaction has no transactional id, and goes by its producer's.
std::string id_of(const TransactionDescription& transaction) {
  return transaction.id.empty() ? fmt::to_string(transaction.producer_id) : transaction.id;
}

Cell age_since(std::optional<Timestamp> began, Timestamp present) {
  if (!began) return {};
  const Duration age = std::max(present - *began, Duration(0));
  return Cell::of(format_duration(age), fmt::to_string(age.count()));
}

void print_transactions(TransactionList transactions, const Target& target, bool json) {
  std::ranges::sort(transactions, {}, [](const auto& one) { return std::pair(one.began, id_of(one)); });
  Output output;
  Report report(output,
                {{"id"},
                 {"producer_id", Report::json_only},
                 {"process"},
                 {"state"},
                 {"age"},
                 {"topic"},
                 {"partition"},
                 {"first_offset"},
                 {"held_back"}},
                json);
  const Timestamp present = wall_clock();
  for (const TransactionDescription& transaction : transactions) {
    for (const auto& [id, held] : transaction.partitions) {
      if (!target.selects(id)) continue;
      report.add({id_of(transaction), transaction.producer_id, transaction.process,
                  name_of(transaction.state), age_since(transaction.began, present), id.topic, id.partition,
                  held ? Cell(held->start) : Cell(),
                  held ? Cell(held->end.value - held->start.value) : Cell()});
    }
  }
  report.finish();
}

void abort_transactions(TransactionAdmin& admin, TransactionList transactions, const std::string& id,
                        const Target& target) {
  std::erase_if(transactions, [&](const TransactionDescription& one) { return id_of(one) != id; });
  if (transactions.empty())
    fail(ErrorCode::condition_failed, "{} has no open transaction with the id {}", target.path, quote(id));
  for (const TransactionDescription& transaction : transactions) {
    if (transaction.state == TransactionDescription::State::committing)
      fail(ErrorCode::condition_failed, "{} has committed already, and only waits for its markers",
           quote(id));
    admin.abort(transaction);
  }
  tell(fmt::format("aborted {}", quote(id)));
}

ExitStatus run_transactions(const TransactionsOptions& options) {
  const Target target = options.target.resolve();
  refuse_read_only(target);
  const auto admin = make_transaction_admin(real_file_system(), target, warn);
  bool has_seen_all = true;
  TransactionList transactions = admin->list([&](const Notice& cause) {
    warn(cause);
    has_seen_all = false;
  });
  if (!options.abort) {
    print_transactions(std::move(transactions), target, options.json);
    return has_seen_all ? ExitStatus::done : ExitStatus::condition_failed;
  }
  abort_transactions(*admin, std::move(transactions), *options.abort, target);
  return ExitStatus::done;
}

}  // namespace

void declare_transactions(Command& tool) {
  Command& command = tool.subcommand("transactions", "List the open transactions, or abort one.");
  const auto options = std::make_shared<TransactionsOptions>();
  options->target.declare(command, "A log directory, a topic, a partition, or a URL.");
  command.option("--abort", "ID", "Abort the transaction that is listed with this id.", store(options->abort))
      .excludes({"--json"});
  options->target.accept_urls(command);
  declare_json(command, options->json);
  declare_verbose(command);
  command.run = [options] { return run_transactions(*options); };
}

}  // namespace klog
