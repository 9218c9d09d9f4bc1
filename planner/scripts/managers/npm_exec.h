#ifndef BAILIFF_PLANNER_SCRIPTS_MANAGERS_NPM_EXEC_H_
#define BAILIFF_PLANNER_SCRIPTS_MANAGERS_NPM_EXEC_H_

#include "planner/scripts/draft.h"
#include "planner/scripts/managers/npm_project.h"

namespace bailiff::scripts {

// `npm exec WORDS`, which `npx` and `npm init NAME` also come to.
void ExpandNpmExec(Draft& draft, const NpmProject& project, Arguments words);

// What npm runs for a package that it links to: a member, or the project
// itself.
inline constexpr absl::string_view kLinkEvents =
    "preinstall prepare install postinstall";

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_MANAGERS_NPM_EXEC_H_
