#ifndef BAILIFF_POLICY_SCRIPTS_INSTALL_SCRIPTS_H_
#define BAILIFF_POLICY_SCRIPTS_INSTALL_SCRIPTS_H_

// What the exec guard needs to know about package managers.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/exec_attempt.h"
#include "policy/rules/rule_set.h"
#include "policy/scope/scope.h"
#include "policy/scripts/script_expander.h"

namespace bailiff {

struct InstallScript {
  // As `packages.install_scripts` would have to name it.
  std::string package;
  // The policy names it.
  bool permitted = false;
};

// Set if this exec is the `SHELL -c TEXT` of a dependency's install script.
// Ask before looking among the planned shells: a dependency can copy the text
// of one of the project's own scripts. It can also supply a program named `sh`,
// so the file still has to be a trusted shell.
std::optional<InstallScript> RecognizeInstallScript(const Scope& scope,
                                                    const ExecAttempt& attempt);

struct ScriptCallCheck {
  // The strictest problem, if one is ASK or DENY.
  std::optional<ScriptProblem> problem;
  // The text of each `sh -c` that the call would start. The plan lacks those
  // that depend on a word known only at run time.
  std::vector<std::string> shells;
};

// Judges the real argv of a program that `ScriptExpander::Handles`, against the
// files as they are now: script names, settings and fetching. `rules` are those
// that allowed it.
ScriptCallCheck CheckScriptCall(const Scope& scope, absl::string_view program,
                                const ExecAttempt& attempt,
                                std::span<const CompiledRule* const> rules);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_SCRIPTS_INSTALL_SCRIPTS_H_
