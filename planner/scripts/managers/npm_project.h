#ifndef BAILIFF_PLANNER_SCRIPTS_MANAGERS_NPM_PROJECT_H_
#define BAILIFF_PLANNER_SCRIPTS_MANAGERS_NPM_PROJECT_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "planner/scripts/draft.h"
#include "planner/scripts/managers/npm_arguments.h"
#include "planner/scripts/project_files.h"

namespace bailiff::scripts {

// Where one call of npm works, and under which settings.
class NpmProject {
 public:
  // Finds the root as npm does, and checks its .npmrc.
  NpmProject(Draft& draft, const CommandLine& line, std::string directory);

  const std::string& directory() const { return directory_; }
  const std::string& root() const { return root_; }

  // From the flags, or else an outer npm, or else .npmrc.
  std::vector<std::string> Values(absl::string_view setting) const;
  std::string Value(absl::string_view setting) const;
  bool IsOn(absl::string_view setting) const {
    return Value(setting) == "true";
  }
  bool global() const;

  // Whether settings or the working directory select workspace members.
  bool SelectsMembers() const;
  // The selected members, or else the root. What is missing is a problem.
  Packages Targets() const;
  Packages AllMembers() const;

 private:
  void FindRoot();
  void CheckPrefixSettings() const;
  void PassOnSettings() const;
  bool Selects(const std::string& filter, const Package& member) const;

  Draft& draft_;
  const CommandLine& line_;
  std::string directory_;
  std::string root_;
  // The member in which the call was made.
  const Package* current_member_ = nullptr;
  const SettingsFile* npmrc_ = nullptr;
};

// `npm exec WORDS`, which `npx` and `npm init NAME` also come to.
void ExpandNpmExec(Draft& draft, const NpmProject& project, Arguments words);

// What npm runs for a package that it links to: a member, or the project
// itself.
inline constexpr absl::string_view kLinkEvents =
    "preinstall prepare install postinstall";

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_MANAGERS_NPM_PROJECT_H_
