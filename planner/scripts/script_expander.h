#ifndef BAILIFF_PLANNER_SCRIPTS_SCRIPT_EXPANDER_H_
#define BAILIFF_PLANNER_SCRIPTS_SCRIPT_EXPANDER_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/plan.pb.h"
#include "base/host.h"
#include "policy/guard/package_managers.h"
#include "policy/rules/rule_set.h"
#include "policy/scope/scope.h"

namespace bailiff {
namespace scripts {
struct Manifest;
struct PlanState;
}  // namespace scripts

// A call of npm, or of another program that runs a package's scripts.
struct ScriptCall {
  absl::string_view program;
  // Without argv[0].
  std::span<const Argument> arguments;
  // Empty when it is known only at run time.
  std::optional<std::string> directory;
  // The rules that allowed the call, for `script` and `script_body`.
  std::span<const CompiledRule* const> rules;
  // What the script around this call passed on. Opaque to the planner.
  const Variables* inherited = nullptr;
  bool guarded = false;
  // Set if the guard is asking as the program starts, so that no later check
  // will follow: the variables that it starts with.
  const Variables* starting = nullptr;
};

// One thing that the call would start: shell text for `sh -c` or cmd.exe, or
// else words.
struct ScriptRun {
  // Such as "pretest (package.json:7)".
  std::string origin;
  std::string text;
  std::vector<v1::Word> words;
  // On Windows: the tool may read the text with a POSIX shell of its own.
  bool maybe_posix = false;
  // Other ways in which the tool may write the same text, as older releases do.
  std::vector<std::string> older_texts;
  // "NAME=value" for each variable that the call sets for it, to be judged.
  std::vector<std::string> assignments;
  // Empty when it is known only at run time.
  std::string directory;
  // Searched before the PATH, such as node_modules/.bin.
  std::vector<std::string> search_first;
  // Of the packages whose installs fill those. They last as long as the
  // expander.
  std::vector<const scripts::Manifest*> manifests;
  // To be given to calls inside it as `ScriptCall::inherited`.
  Variables inherited;
  // Equal for runs that plan alike. A repeat on the way down is a cycle.
  std::string identity;
};

struct Expansion {
  // In the order in which they would start.
  std::vector<ScriptRun> runs;
  std::vector<ScriptProblem> problems;
  std::vector<std::string> notes;
  // Variables that the whole run needs, such as those that stop a fetch.
  Variables environment;
  AddedPackages added;
  // `npx` or its kin downloads a package in order to run it.
  bool npm_fetches = false;
};

// Says what package managers and script runners would start. One serves one
// plan, and reads each file once.
class ScriptExpander {
 public:
  explicit ScriptExpander(const Scope& scope);
  ScriptExpander(ScriptExpander&&) noexcept;
  ~ScriptExpander();

  static bool Handles(absl::string_view program);

  Expansion Expand(const ScriptCall& call);

 private:
  const Scope& scope_;
  // Made by the first call, since most plans have none.
  std::unique_ptr<scripts::PlanState> state_;
};

}  // namespace bailiff

#endif  // BAILIFF_PLANNER_SCRIPTS_SCRIPT_EXPANDER_H_
