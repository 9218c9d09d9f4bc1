#ifndef BAILIFF_PLANNER_SCRIPTS_TOOLS_TOOLS_H_
#define BAILIFF_PLANNER_SCRIPTS_TOOLS_TOOLS_H_

// One model for each tool. Each adds to the draft what its call would start.

#include <optional>
#include <string>

#include "planner/scripts/draft.h"

namespace bailiff::scripts {

void ExpandNpm(Draft& draft, Arguments arguments);
void ExpandNpx(Draft& draft, Arguments arguments);
void ExpandPnpm(Draft& draft, Arguments arguments);
void ExpandPnpx(Draft& draft, Arguments arguments);
void ExpandYarn(Draft& draft, Arguments arguments);
void ExpandRunAll(Draft& draft, Arguments arguments);
void ExpandConcurrently(Draft& draft, Arguments arguments);
void ExpandCrossEnv(Draft& draft, Arguments arguments);
void ExpandCrossEnvShell(Draft& draft, Arguments arguments);

// Replaces {1}, {@}, {*} and {1:-default} with the quoted arguments, as
// npm-run-all and concurrently do. Empty, with a problem or a note in the
// draft, if the result cannot be known.
std::optional<std::string> FillPlaceholders(Draft& draft,
                                            absl::string_view text,
                                            Arguments arguments);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_TOOLS_TOOLS_H_
