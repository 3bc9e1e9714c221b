#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libklog/client/source/siblings.h"

namespace klog {

/// What a survey knows of a rotation: the last generation that it had seen, and the file that is live now.
/// Files that have come and gone as the live one between the two have never been seen, and judge() tells them
/// from neighbours' logs and from copies that people have made. It does no I/O.
struct Succession {
  Path live_name;
  Bookmark last;                        ///< As it was before the survey.
  std::optional<Sibling> rotated = {};  ///< Where `last` is now, unless it is lost or was empty.
  std::optional<Sibling> live = {};
  std::vector<std::string> shapes = {};  ///< Of the rotator's names, as far as they are known.
  std::vector<std::string> neighbours_shapes = {};
  FileTime now = {};

  enum class Verdict {
    take,
    leave,
    odd_name,  ///< Its time fits, but not its name.
    odd_time,  ///< Its name fits, but not its time.
    repeated,  ///< It repeats a known file, and its name does not say that it came after that.
  };

  /// `is_repetition` says that a known file begins with all that `file` holds.
  Verdict judge(const Sibling& file, bool is_repetition) const;

  /// Before any rotation has been seen, a rotation suffix counts as the rotator's.
  bool has_rotators_name(const Sibling& file) const;
  bool is_in_time(const Sibling& file) const;

 private:
  bool is_too_old(const Sibling& file) const;
  bool is_too_new(const Sibling& file) const;
  bool is_next_by_name(const Sibling& file) const;
  bool is_neighbours_name(const Sibling& file) const;
};

}  // namespace klog
