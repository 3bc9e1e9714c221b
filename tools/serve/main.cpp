#include <malloc.h>

#include "libklog/broker/broker.h"
#include "tools/serve/options.h"
#include "tools/serve/quiet_log.h"
#include "tools/serve/readiness.h"
#include "tools/shared/cli/interrupt.h"
#include "tools/shared/cli/tool.h"

namespace klog {
namespace {

/// Returns the URLs that were bound.
std::vector<std::string> listen(Server& server, const std::vector<Endpoint>& endpoints,
                                std::vector<Endpoint> to_advertise) {
  std::vector<std::string> urls;
  for (const Endpoint& endpoint : endpoints) {
    std::optional<Endpoint> advertised;
    if (const auto next = std::ranges::find(to_advertise, endpoint.transport, &Endpoint::transport);
        next != to_advertise.end()) {
      advertised = *next;
      to_advertise.erase(next);
    }
    urls.push_back(server.listen(endpoint, advertised).url());
  }
  return urls;
}

ExitStatus serve(ServeOptions& options) {
  // Buffers pass between threads all the time, and with an arena for each, freed memory would lie idle in
  // all.
  ::mallopt(M_ARENA_MAX, 2);
  Interrupt interrupt;
  interrupt.on_stop_signals();
  const BrokerConfig config = options.resolve();
  FileSystem& fs = real_file_system();
  const Target target = parse_as_log_directory(fs, options.directory);
  QuietLog quiet;
  const Notify log = [&](const std::string& message) { quiet.say(message); };

  Server server(config.server, log);
  Broker broker(LogDirectory(fs, target.log_directory), config, log);
  const std::vector<std::string> urls = listen(server, options.listen, options.advertise);
  if (options.maintain) broker.maintain_every(*options.maintain);
  const Readiness readiness(options.ready_file, urls);
  log(fmt::format("serving {} on {}", target.path, fmt::join(urls, " and ")));
  server.run([&](std::shared_ptr<Exchange> exchange) { broker.take(std::move(exchange)); },
             interrupt.descriptor());
  return ExitStatus::done;
}

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::ServeOptions options;
  return klog::run_tool("klog-serve", argc, argv, [&](klog::Command& command) {
    options.declare(command);
    command.run = [&] { return klog::serve(options); };
  });
}
