#ifndef BAILIFF_PLANNER_SCRIPTS_GLOB_H_
#define BAILIFF_PLANNER_SCRIPTS_GLOB_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff::scripts {

// Matches a path or a script's name part by part. A part "**" is any number of
// parts.
bool MatchesParts(absl::string_view pattern, absl::string_view name,
                  char separator);

// The patterns that "{a,b}" stands for. Empty for what these functions do not
// read: extended globs, ranges, escapes, or over 256 bytes or alternatives.
std::optional<std::vector<std::string>> ExpandBraces(absl::string_view pattern);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_GLOB_H_
