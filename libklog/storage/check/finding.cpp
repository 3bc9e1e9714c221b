#include "libklog/storage/check/finding.h"

#include <algorithm>

namespace klog {

Finding Finding::of(const Damage& damage) {
  const int64_t bytes = damage.end - damage.position;
  return {.severity = Severity::damage,
          .remedy = bytes > 0 ? Remedy::cut_out : Remedy::leave_gap,
          .file = damage.file,
          .cause = damage.cause,
          .position = damage.position,
          .bytes = bytes,
          .offsets = damage.offsets};
}

std::string Finding::describe() const {
  if (!position) return fmt::format("{}: {}", file, cause);
  if (!offsets) return fmt::format("{} at byte {}: {}", file, *position, cause);
  return Damage{file, *position, *position + bytes, *offsets, cause}.describe();
}

bool holds_damage(const Findings& findings) {
  return std::ranges::find(findings, Severity::damage, &Finding::severity) != findings.end();
}

bool calls_for(const Findings& findings, Remedy remedy) {
  return std::ranges::find(findings, remedy, &Finding::remedy) != findings.end();
}

}  // namespace klog
