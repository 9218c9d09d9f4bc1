#ifndef BAILIFF_PLANNER_SCRIPTS_DRAFT_H_
#define BAILIFF_PLANNER_SCRIPTS_DRAFT_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/host.h"
#include "planner/scripts/project_files.h"
#include "planner/scripts/quoting.h"
#include "planner/scripts/script_expander.h"
#include "planner/scripts/script_rules.h"
#include "policy/rules/rule_set.h"
#include "policy/scope/scope.h"

namespace bailiff::scripts {

// What the calls of one plan share.
struct PlanState {
  explicit PlanState(const Scope& scope) : files(scope), rules(scope) {}

  ProjectFiles files;
  ScriptRules rules;
  // Bytes copied and names compared so far.
  size_t work = 0;
  // An earlier call installs packages, so what is missing now may come.
  bool installs = false;
  // For want of a guard, the whole run has `ignore-scripts`.
  bool scripts_forced_off = false;
  // The origin of the first script that `ignore-scripts` would drop.
  std::string first_hook;
};

using Arguments = std::span<const Argument>;

// The expansion of one call, while a tool's model builds it.
class Draft {
 public:
  Draft(const Scope& scope, PlanState& state, const ScriptCall& call);

  const Scope& scope() const { return scope_; }
  const ScriptCall& call() const { return call_; }
  PlanState& state() { return state_; }
  ProjectFiles& files() { return state_.files; }
  const v1::PackagePolicy& policy() const;

  // The call's real working directory. If that is unknown, the call is
  // deferred.
  std::optional<std::string> Directory();
  // The folder and each one above it, nearest first. None past the plan's
  // limit.
  std::vector<std::string> Ancestors(absl::string_view directory);
  absl::string_view Inherited(absl::string_view name) const;
  // What calls inside this one will inherit.
  Variables& passed_on() { return passed_on_; }

  // What runs.

  // A script that was asked for by name, with its pre and post hooks.
  void AddScript(const Package& package, absl::string_view name,
                 const Script& script, Arguments arguments, Quoter quote,
                 bool hooks);
  // Each of these lifecycle scripts that the package has.
  void AddLifecycle(const Package& package, absl::string_view events);
  // Text that a package manager gives to `sh` with packages' programs on PATH.
  // A rule's `script` knows it as "npx".
  void AddExec(std::string text, const std::string& directory,
               std::vector<std::string> search_first = {},
               std::vector<std::string> older_texts = {});
  // A program that a package manager starts in the same way, with no shell.
  void AddExec(Arguments words, const std::string& directory);
  // What a script runner starts, where it stands.
  void AddText(std::string text, std::vector<std::string> assignments = {});
  void AddWords(Arguments words, std::vector<std::string> assignments = {});
  // `text`, then each argument as `quote` writes it, or on Windows as the tool
  // does there. `directory` is the package's, if not the call's.
  std::string WithArguments(std::string text, Arguments arguments, Quoter quote,
                            absl::string_view directory = {});
  // The words as one text. If one is dynamic, the call is deferred.
  std::optional<std::string> JoinAsText(Arguments words);

  // The call installs in `root`, and adds these to that package itself.
  void AddDependencies(const std::string& root, Arguments specs);

  // What stands in the way.

  void Note(absl::string_view note);
  void SetVariable(const std::string& name, const std::string& value);
  void NoteNpmFetch() { expansion_.npm_fetches = true; }
  void Deny(v1::Reason reason, absl::string_view origin,
            absl::string_view message, absl::string_view suggestion = "");
  // Gets the default verdict.
  void Unreadable(absl::string_view message, absl::string_view origin = "");
  // `what` is known only at run time: the guard's business, if there is one.
  void Defer(absl::string_view what);
  // The tool will fail, unless an earlier command adds the script.
  void MissingScript(const Package& package, absl::string_view name);
  // Unless the policy allows it.
  void RefuseSetting(absl::string_view name, absl::string_view origin = "");
  // The call would run dependencies' install scripts, were they not skipped.
  void MarkSkipping() { skipping_ = true; }
  bool skipping() const { return skipping_; }
  // They are skipped only if the call starts with this variable.
  void SkipByVariable(const std::string& name, const std::string& value);
  // If the call is `skipping`, the result says that this can undo it.
  void MayUndoSkipping(absl::string_view name, absl::string_view origin);
  // Whether a file could be read. If not, that is a problem.
  bool Check(const absl::Status& status, absl::string_view file);
  // The package in this folder. If it cannot be read, that is a problem.
  const Package* RequirePackage(const std::string& directory);
  // Refuses what the file should not hold. Null if there is no such file.
  const SettingsFile* CheckSettings(const std::string& path,
                                    SettingsFormat format);
  // Counts work against the plan's limit. False once that is passed.
  bool Spend(size_t work);

  Expansion Finish() &&;

 private:
  void AddProblem(v1::Verdict verdict, v1::Reason reason,
                  absl::string_view origin, absl::string_view message,
                  absl::string_view suggestion);
  void AddHook(const Package& package, absl::string_view name,
               absl::string_view asked_for);
  void AddBody(const Package& package, absl::string_view name,
               absl::string_view asked_for, const Script& script,
               std::string text);
  void CheckScriptRules(absl::string_view name, absl::string_view asked_for,
                        absl::string_view body, absl::string_view origin);
  // The node_modules/.bin of the folder and of each one above it.
  std::vector<std::string> BinFolders(const std::string& directory);
  bool StartsBatchFile(absl::string_view text, const std::string& directory);
  std::string WithCmdArguments(std::string text, Arguments arguments,
                               const std::string& directory);
  void AddInPackage(ScriptRun run, const std::string& directory);
  void Add(ScriptRun run);

  const Scope& scope_;
  PlanState& state_;
  const ScriptCall& call_;
  Variables passed_on_;
  Expansion expansion_;
  // Each as "name (origin)".
  std::vector<std::string> undoing_;
  bool skipping_ = false;
  bool over_limit_ = false;
};

// Whether the word is dynamic only as a file pattern, such as build:*. When no
// file matches, the shell passes it on as it is written.
bool IsBarePattern(const Argument& word);

// `block { field: "value" }`, for a refusal's suggestion.
std::string PolicyLine(absl::string_view block, absl::string_view field,
                       absl::string_view value);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_DRAFT_H_
