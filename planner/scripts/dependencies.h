#ifndef BAILIFF_PLANNER_SCRIPTS_DEPENDENCIES_H_
#define BAILIFF_PLANNER_SCRIPTS_DEPENDENCIES_H_

// Keeps package managers from running or fetching other people's code unasked.

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "planner/scripts/draft.h"

namespace bailiff::scripts {

// A package as a command line names it.
struct PackageSpec {
  // Empty unless it comes from a registry under this name.
  absl::string_view name;
  // A version, a range or a tag. May be empty.
  absl::string_view version;
};

PackageSpec ParsePackageSpec(absl::string_view spec);

// Yarn 2 and later run scripts in a shell of their own, which is no exec.
inline constexpr char kYarnScriptsVariable[] = "YARN_ENABLE_SCRIPTS";

// False if the policy lets all of them run.
bool SkipsInstallScripts(const v1::PackagePolicy& policy);

// The call would run dependencies' install scripts. `ignore_scripts` is what
// its own flags say, if anything.
void HoldInstallScripts(Draft& draft, std::optional<bool> ignore_scripts);

// Refuses a plan whose own hooks that measure would drop. Called after each
// call.
void CheckForLostHooks(Draft& draft, bool already_lost);
bool HooksAreLost(const PlanState& state);

// The call would fetch this package to run it. If it is `certain` to, no
// setting can stop it.
void JudgeFetch(Draft& draft, absl::string_view spec, bool certain);

// "@a/create-b@1" for "@a/b@1", as `npm init` and `pnpm create` name it.
std::string InitializerOf(absl::string_view spec);

// The likely name of the program of a package that is not here yet.
std::string GuessProgram(absl::string_view spec);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_DEPENDENCIES_H_
