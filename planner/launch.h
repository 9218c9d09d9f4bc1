#ifndef BAILIFF_PLANNER_LAUNCH_H_
#define BAILIFF_PLANNER_LAUNCH_H_

// How the shell that a request chose is found and started.

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "planner/plan_builder.h"
#include "planner/shell/syntax.h"
#include "policy/programs/program_finder.h"
#include "policy/scope/launch.pb.h"

namespace bailiff::planner {

struct ChosenShell {
  std::string name;
  Program program;
  shell::Dialect dialect = shell::Dialect::kBash;
};

// The language of the shell with this name and this real base name, which may
// be empty. Nothing if the planner does not read it.
std::optional<shell::Dialect> DialectOf(absl::string_view name,
                                        absl::string_view real_name);

// The shell that a request names, or else the policy's. Nothing if refused.
std::optional<std::string> ChooseShell(const std::string& asked,
                                       PlanBuilder& plan);

// The file of a chosen bash, sh or dash. Nothing if refused.
std::optional<ChosenShell> FindShell(const std::string& name,
                                     PlanBuilder& plan);

// The language of one of Git's shells, whose sh is bash.
shell::Dialect DialectOnWindows(absl::string_view name);

// Makes `launch` run `text`, or an interactive shell if there is none. No
// start-up file is read. `unseen` says that the text may run builtins that the
// plan does not show.
void LaunchShell(const ChosenShell& chosen, absl::string_view text, bool unseen,
                 internal::Launch& launch);

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_LAUNCH_H_
