#include "tools/check/options.h"

#include "tools/shared/cli/completion.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/input/file_kind.h"

namespace klog {
namespace {

Path resolved(const Path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

bool lies_within(const Path& path, const Path& directory) {
  const Path relative = resolved(path).lexically_relative(resolved(directory));
  return !relative.empty() && *relative.begin() != "..";
}

/// Any other file would be read as a log, and look like nothing but damage.
void require_log_file(const Path& path) {
  const FileKind kind = classify_copy(path.filename().native()).kind;
  if (kind != FileKind::segment && kind != FileKind::fragments)
    fail(ErrorCode::invalid_argument, "{} holds no batches; to check it, name its directory {}", path,
         parent_of(path));
}

}  // namespace

void CheckOptions::declare(Command& command) {
  target.declare(command, "A log directory, a topic, a partition or a segment's log.");
  command.flag("--repair", "Move bad bytes aside, keep every good batch, and rebuild what is wrong.", repair);
  command.flag("--dry-run", "Say what --repair would do, and change nothing.", dry_run);
  command
      .option("--quarantine", "DIR", "Keep the bad bytes there, instead of in the partition.",
              [this](const std::string& text) {
                if (text.empty()) fail(ErrorCode::invalid_argument, "the directory's name is empty");
                quarantine = text;
              })
      .completes(complete_file)
      .needs({"--repair"});
  declare_json(command, json);
  command.flag("-v,--verbose", "Print harmless findings too, and say what was checked.", [this] {
    verbose = true;
    be_verbose();
  });
  command.epilogue = R"(
A check takes no lock and writes nothing, so it may run beside writers and
Kafka. It exits 3 if it finds damage; a repair does so only if damage remains.

Examples:
  klog-check /var/lib/kafka
  klog-check data/orders-2 --repair --dry-run
  klog-check data --repair --quarantine /mnt/spare/klog
)";
}

Target CheckOptions::resolve() const {
  Target found = target.resolve();
  if (repair || dry_run) refuse_read_only(found);
  if (found.kind == Target::Kind::file) require_log_file(found.path);
  if (quarantine && lies_within(*quarantine, found.log_directory)) {
    fail(ErrorCode::invalid_argument,
         "--quarantine must lie outside the log directory {}, where a new "
         "directory would keep Kafka from starting",
         found.log_directory);
  }
  return found;
}

}  // namespace klog
