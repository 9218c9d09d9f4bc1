#ifndef BAILIFF_PLANNER_LAUNCH_LINE_H_
#define BAILIFF_PLANNER_LAUNCH_LINE_H_

// Gives a launch the command line that Windows needs. Where none would say what
// was judged, the plan is refused.

#include <optional>

#include "absl/strings/string_view.h"
#include "planner/command_planner.h"

namespace bailiff::planner {

// The system's cmd.exe, pinned. Nothing if it is refused.
std::optional<Program> UseCmd(const Site& site, CommandPlanner& planner);

// For a launch that has its program and argv. A shim gives way to node, and any
// other batch file to cmd.exe.
void SetCommandLine(const Program& program, CommandPlanner& planner,
                    internal::Launch& launch);

// Makes `launch` run `text` in cmd.exe, or an interactive one if there is none.
void LaunchCmd(const Program& cmd, absl::string_view text, PlanBuilder& plan,
               internal::Launch& launch);

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_LAUNCH_LINE_H_
