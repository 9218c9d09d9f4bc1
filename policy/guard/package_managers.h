#ifndef BAILIFF_POLICY_GUARD_PACKAGE_MANAGERS_H_
#define BAILIFF_POLICY_GUARD_PACKAGE_MANAGERS_H_

// What the exec guard asks about package managers. The planner, which reads
// their files, supplies the answers.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/exec_attempt.h"
#include "policy/rules/rule_set.h"
#include "policy/scope/scope.h"

namespace bailiff {

// Starts a note on a protection that is missing. The result repeats such notes.
inline constexpr absl::string_view kUnprotected = "not protected: ";

struct InstallScript {
  // As `packages.install_scripts` would have to name it.
  std::string package;
  // The policy names it.
  bool permitted = false;
};

struct ScriptProblem {
  // DENY, or the policy's default verdict.
  v1::Verdict verdict = v1::DENY;
  std::string origin;
  v1::Refusal refusal;
};

// By a project's real path, the packages that its latest install command names.
// Its package.json gets them only once their install scripts have run.
using AddedPackages = std::map<std::string, std::vector<std::string>>;

struct ScriptCallCheck {
  // The strictest problem, if one is ASK or DENY.
  std::optional<ScriptProblem> problem;
  // The text of each `sh -c` that the call would start. The plan lacks those
  // that depend on a word known only at run time.
  std::vector<std::string> shells;
  // For a call that installs: the project's root, and what it adds there.
  AddedPackages added;
  std::vector<std::string> notes;
};

struct PackageManagers {
  bool (*runs_scripts)(absl::string_view program);

  // Set if this exec is the `SHELL -c TEXT` of a dependency's install script.
  // Ask before looking among the planned shells: a dependency can copy the text
  // of one of the project's own scripts. It can also supply a program named
  // `sh`, so the file still has to be a trusted shell.
  std::optional<InstallScript> (*install_script)(const Scope& scope,
                                                 const ExecAttempt& attempt,
                                                 const AddedPackages& added);

  // Why this exec, which is no such shell, may not start: it belongs to an
  // install script that should have been skipped, and that a package manager
  // runs in a shell of its own.
  std::optional<v1::Refusal> (*unskipped_script)(const Scope& scope,
                                                 const ExecAttempt& attempt,
                                                 const AddedPackages& added);

  // Judges the real argv of a program that runs scripts, against the files as
  // they are now: script names, settings and fetching. `rules` are those that
  // allowed it.
  ScriptCallCheck (*check_call)(const Scope& scope, absl::string_view program,
                                const ExecAttempt& attempt,
                                std::span<const CompiledRule* const> rules);
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GUARD_PACKAGE_MANAGERS_H_
