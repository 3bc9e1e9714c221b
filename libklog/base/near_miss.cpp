#include "libklog/base/near_miss.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "libklog/base/text.h"

namespace klog {
namespace {

constexpr size_t max_slips = 3;
constexpr size_t letters_per_slip = 4;

/// Counts letters that are added, dropped, replaced or swapped with a neighbour.
size_t count_edits(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string_view> near_miss(std::string_view word,
                                          std::span<const std::string_view> candidates) {
  const std::string lower = to_lower(word);
  std::optional<std::string_view> best;
  size_t fewest = max_slips + 1;
  for (const std::string_view candidate : candidates) {
    const size_t longer = std::max(word.size(), candidate.size());
    if (longer - std::min(word.size(), candidate.size()) >= fewest) continue;
    const size_t edits = count_edits(lower, to_lower(candidate));
    if (edits >= std::min(fewest, longer) || edits > std::max<size_t>(1, longer / letters_per_slip)) continue;
    best = candidate;
    fewest = edits;
  }
  return best;
}

std::optional<std::string_view> near_miss(std::string_view word, std::span<const std::string> candidates) {
  return near_miss(word, std::vector<std::string_view>(candidates.begin(), candidates.end()));
}

std::string did_you_mean(std::optional<std::string_view> guess) {
  return guess ? fmt::format("; did you mean {}?", *guess) : "";
}

}  // namespace klog
