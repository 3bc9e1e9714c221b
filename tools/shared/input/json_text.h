#pragma once

#include <string>
#include <vector>

#include "libklog/base/types.h"

// Finds the parts of JSON without judging them. Real logs hold stray bytes, raw tabs, \x22 and NaN, and kcat
// prints binary values as they are. Parsers that validate a whole document refuse all of that, also where it
// is in a field that nobody asked for.

namespace klog {

/// A member of an object, or an element of an array, as it is written.
struct JsonMember {
  Bytes name;   ///< With its quotes. Empty for an element.
  Bytes value;  ///< Without blanks around it.
};

/// Replaces `members` with those of `container`. Returns false unless that is one whole object or array. Of a
/// value, only the end is looked for: its closing quote or bracket, or the next comma.
[[nodiscard]] bool split_json(Bytes container, std::vector<JsonMember>& members);

/// Appends the text of a string that is written as `quoted`. Returns false at a bad escape.
[[nodiscard]] bool unquote_json(Bytes quoted, std::string& text);

bool is_json_number(Bytes value);

}  // namespace klog
