#ifndef BAILIFF_PLANNER_SCRIPTS_TOOLS_TOOLS_H_
#define BAILIFF_PLANNER_SCRIPTS_TOOLS_TOOLS_H_

// One model for each tool. Each adds to the draft what its call would start.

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

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_TOOLS_TOOLS_H_
