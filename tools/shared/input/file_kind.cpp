#include "tools/shared/input/file_kind.h"

#include <algorithm>
#include <array>
#include <span>

#include "libklog/format/file_names.h"

namespace klog {
namespace {

struct Rule {
  std::string_view text;
  FileKind kind;
};

constexpr auto segment_suffixes = std::to_array<Rule>({
    {suffix::log, FileKind::segment},
    {suffix::offset_index, FileKind::offset_index},
    {suffix::time_index, FileKind::time_index},
    {suffix::transaction_index, FileKind::transaction_index},
    {suffix::producer_snapshot, FileKind::producer_snapshot},
});

constexpr auto endings = std::to_array<Rule>({
    {suffix::topic, FileKind::topic},
    {suffix::deletion_mark, FileKind::topic},
    {"-offset-checkpoint", FileKind::offset_checkpoint},
    {file_name::epoch_checkpoint, FileKind::epoch_checkpoint},
    {file_name::partition_metadata, FileKind::partition_metadata},
    {file_name::kafka_meta, FileKind::properties},
    {file_name::defaults, FileKind::defaults},
    {file_name::tail_checkpoint, FileKind::tail_checkpoint},
    {file_name::state, FileKind::state},
    {file_name::suspect_tail, FileKind::text},
    {file_name::writer_slots, FileKind::text},
    {file_name::epochs, FileKind::sealed_epochs},
    {file_name::segments, FileKind::catalog},
    {file_name::manifest, FileKind::manifest},
    {suffix::growth_mark, FileKind::properties},
    {suffix::used_partitions, FileKind::properties},
    {file_name::producers, FileKind::producers},
    {file_name::following, FileKind::following},
    {file_name::erasures, FileKind::erasures},
    {file_name::node, FileKind::properties},
    {file_name::users, FileKind::access},
    {file_name::acls, FileKind::access},
    {file_name::quotas, FileKind::access},
    {file_name::kafka_clean_shutdown, FileKind::text},
    // KRaft's files.
    {"quorum-state", FileKind::text},
    {".checkpoint", FileKind::segment},
    {".checkpoint.part", FileKind::fragments},
    {".lock", FileKind::lock},
    {".tmp", FileKind::temporary},
});

FileKind kind_by_ending(std::string_view name, std::span<const Rule> rules) {
  const auto found = std::ranges::find_if(rules, [&](const Rule& rule) { return name.ends_with(rule.text); });
  return found == rules.end() ? FileKind::unknown : found->kind;
}

/// Without what Kafka adds while it compacts or deletes. A file may have gathered several of those.
std::string_view without_stages(std::string_view name) {
  for (const std::string_view stage : {suffix::deleted, suffix::swap, suffix::cleaned}) {
    if (name.ends_with(stage)) return without_stages(name.substr(0, name.size() - stage.size()));
  }
  return name;
}

}  // namespace

NamedFile classify(std::string_view name) {
  // These two lie in a group's own directory.
  if (name == "roster") return {FileKind::roster};
  if (name == "lock") return {FileKind::lock};
  if (name.starts_with(file_name::side_file_prefix) && !name.ends_with(suffix::topic))
    return {FileKind::fragments};
  if (name.starts_with(file_name::rewrite_prefix) && !name.ends_with(suffix::topic))
    return {FileKind::temporary};
  // A source's name is spelled without dots, unlike the names of its lock and its temporary file.
  if (name.starts_with(file_name::source_prefix) && name.rfind('.') < file_name::source_prefix.size())
    return {FileKind::source};
  const auto numbered = parse_segment_file_name(without_stages(name));
  if (!numbered) return {kind_by_ending(without_stages(name), endings)};
  const FileKind kind = kind_by_ending(numbered->suffix, segment_suffixes);
  const bool is_unfinished = kind == FileKind::segment && name.ends_with(suffix::cleaned);
  return {is_unfinished ? FileKind::fragments : kind, numbered->base};
}

NamedFile classify_copy(std::string_view name) {
  NamedFile named = classify(name);
  if (named.kind == FileKind::unknown) named.kind = kind_by_ending(without_stages(name), segment_suffixes);
  if (named.kind == FileKind::unknown) named.kind = FileKind::segment;
  return named;
}

}  // namespace klog
