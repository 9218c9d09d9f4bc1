#ifndef BAILIFF_PLANNER_SCRIPTS_TOOLS_PLACEHOLDERS_H_
#define BAILIFF_PLANNER_SCRIPTS_TOOLS_PLACEHOLDERS_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "planner/scripts/draft.h"

namespace bailiff::scripts {

// Replaces {1}, {@}, {*} and {1:-default} with the quoted arguments, as
// npm-run-all and concurrently do. Empty, with a problem or a note in the
// draft, if the result cannot be known.
std::optional<std::string> FillPlaceholders(Draft& draft,
                                            absl::string_view text,
                                            Arguments arguments);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_TOOLS_PLACEHOLDERS_H_
