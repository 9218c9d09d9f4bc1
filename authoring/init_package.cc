// Plans each script of package.json, and takes from builtin:dev which programs
// are everyday ones and what they may start.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "authoring/command.h"
#include "authoring/init.h"
#include "bailiff/plan.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "planner/scripts/manifest.h"
#include "policy/load/settings.h"
#include "policy/scope/scope.h"

namespace bailiff::authoring {
namespace {

constexpr size_t kMostScripts = 500;
constexpr size_t kMostScriptNotes = 20;

// pnpm or Yarn would run its own command, and not a script of this name.
constexpr absl::string_view kManagersOwnCommands =
    "access add adduser config create deprecate dist-tag dlx env exec global "
    "link login logout m multi node npm owner plugin publish recursive "
    "self-update set tag team token unpublish workspace workspaces";

std::string ManagerOf(const Scope& scope, const scripts::Manifest& manifest) {
  for (const auto& [manager, lock_file] :
       {std::pair("pnpm", "pnpm-lock.yaml"), std::pair("yarn", "yarn.lock")}) {
    if (absl::StartsWith(manifest.package_manager, manager) ||
        scope.files.Locate(JoinPath(scope.files.workspace(), lock_file)).ok()) {
      return manager;
    }
  }
  return "npm";
}

// The one of the rule's subcommands that the command has.
std::string SubcommandUsed(const v1::Rule& rule, const Command& command) {
  for (const std::string& word : command.arguments) {
    if (std::ranges::count(rule.subcommand(), word) > 0) return word;
  }
  return "";
}

class PackageDraft {
 public:
  PackageDraft(const Scope& scope, const Policy& everyday, std::string manager)
      : scope_(scope), everyday_(everyday), manager_(std::move(manager)) {
    manager_rule_.set_id(manager_);
    manager_rule_.set_verdict(v1::ALLOW);
    manager_rule_.add_program(manager_);
    for (const char* name : {"install", "ci", "run", "test", "start"}) {
      manager_rule_.add_subcommand(name);
    }
    v1::Rule node;
    node.set_verdict(v1::ALLOW);
    node.add_program("node");
    node.add_may_run("**");
    Merge(std::move(node));
  }

  void AddScript(absl::string_view name) {
    // pnpm and Yarn take a script's name as a subcommand.
    v1::Rule with_name = manager_rule_;
    AddOnce(*with_name.mutable_subcommand(), std::string(name));
    if (manager_ != "npm" && !absl::StrContains(name, ' ') &&
        !HasWord(kManagersOwnCommands, name) && CheckLoads(with_name).ok()) {
      manager_rule_ = std::move(with_name);
    }
    v1::RunRequest request;
    for (const absl::string_view word :
         {absl::string_view(manager_), absl::string_view("run"), name}) {
      request.add_argv(std::string(word));
    }
    const absl::StatusOr<PlannedRun> run =
        PlanRequest(scope_, request, {.guarded = true});
    if (!run.ok()) return Note(name, run.status().message());
    for (const v1::Step& step : run->plan.steps()) {
      if (step.verdict() != v1::ALLOW && step.has_parent()) AddStep(name, step);
    }
  }

  void WriteTo(Draft& draft) const {
    draft.text += RuleText(manager_rule_);
    // It starts what is installed, and fetches nothing.
    if (manager_ == "npm")
      draft.text += "rule { verdict: ALLOW program: \"npx\" }\n";
    for (const auto& [kind, rule] : rules_) draft.text += RuleText(rule);
    if (!variables_.empty()) {
      draft.text += Comment(
          "The scripts set these variables, which can change what code runs.");
    }
    for (const std::string& name : variables_) {
      absl::StrAppend(
          &draft.text,
          loading::Setting{"env.allow_set", loading::Literal(name)}.Line(),
          "\n");
    }
    for (const std::string& note : notes_) draft.text += Comment(note);
    draft.notes.insert(draft.notes.end(), notes_.begin(), notes_.end());
  }

 private:
  void Note(absl::string_view script, absl::string_view why) {
    if (notes_.size() < kMostScriptNotes && reasons_.emplace(why).second) {
      notes_.push_back(absl::StrCat("the script ", script.substr(0, 100),
                                    " stays refused: ", why.substr(0, 400)));
    }
  }

  void AddStep(absl::string_view script, const v1::Step& step) {
    if (std::optional<std::string> name = RefusedVariable(step)) {
      variables_.insert(*std::move(name));
      return;
    }
    const std::optional<Command> command = Command::OfStep(scope_, step);
    if (!command || step.reason() != v1::NO_MATCHING_RULE) {
      return Note(script, step.message());
    }
    std::optional<v1::Rule> rule = command->ProgramRule();
    if (!rule) return Note(script, "a policy cannot name one of its programs");
    const Ruling usual = command->JudgedBy(everyday_.rules());
    if (usual.reason == v1::MATCHED_RULE) return Note(script, usual.message);
    if (usual.verdict == v1::ALLOW) {
      FitToEveryday(*command, usual, *rule);
    } else if (command->missing) {
      // Most likely a dependency's program, which an install will bring. Then
      // the rule for the project's programs covers it.
      return;
    } else {
      rule->set_verdict(v1::ASK);
      rule->set_argv_match(command->ArgumentsPattern());
      rule->set_reason("a script runs it, and it is no everyday build command");
      if (!CheckLoads(*rule).ok()) return Note(script, usual.message);
    }
    Merge(*std::move(rule));
  }

  static void FitToEveryday(const Command& command, const Ruling& usual,
                            v1::Rule& rule) {
    const v1::Rule& model = *usual.rule->settings;
    if (const std::string word = SubcommandUsed(model, command);
        !word.empty()) {
      rule.add_subcommand(word);
    } else if (!model.subcommand().empty() || !model.argv_match().empty()) {
      rule.set_argv_match(command.ArgumentsPattern());
    }
    for (const CompiledRule* granting : usual.granting) {
      for (const std::string& entry : granting->settings->may_run()) {
        AddOnce(*rule.mutable_may_run(), entry);
      }
    }
  }

  // Rules that differ only in the program, or in one program's subcommand,
  // become one.
  void Merge(v1::Rule rule) {
    if (rule.program(0) == manager_ && !rule.subcommand().empty()) {
      return AddOnce(*manager_rule_.mutable_subcommand(), rule.subcommand(0));
    }
    v1::Rule kind = rule;
    kind.clear_subcommand();
    if (rule.subcommand().empty() && rule.argv_match().empty()) {
      kind.clear_program();
    }
    v1::Rule& merged = rules_.try_emplace(RuleText(kind), rule).first->second;
    AddOnce(*merged.mutable_program(), rule.program(0));
    for (const std::string& word : rule.subcommand()) {
      AddOnce(*merged.mutable_subcommand(), word);
    }
  }

  const Scope& scope_;
  const Policy& everyday_;
  const std::string manager_;
  v1::Rule manager_rule_;
  std::map<std::string, v1::Rule> rules_;
  std::set<std::string> variables_;
  std::vector<std::string> notes_;
  std::set<std::string> reasons_;
};

}  // namespace

absl::Status AddPackageRules(const Scope& scope, Draft& draft) {
  const absl::StatusOr<std::string> text =
      ReadProjectFile(scope, "package.json");
  if (absl::IsNotFound(text.status())) return absl::OkStatus();
  const absl::StatusOr<scripts::Manifest> manifest =
      text.ok() ? scripts::ParseManifest(*text) : text.status();
  if (!manifest.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "cannot read package.json: ", manifest.status().message()));
  }
  const std::vector<absl::string_view> names = manifest->ScriptNames();
  if (names.size() > kMostScripts) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "package.json has more than the limit of ", kMostScripts, " scripts"));
  }
  ASSIGN_OR_RETURN(const Policy everyday, Policy::Load("builtin:dev"));
  PackageDraft package(scope, everyday, ManagerOf(scope, *manifest));
  for (const absl::string_view name : names) package.AddScript(name);
  absl::StrAppend(&draft.text, "\n",
                  Comment("For package.json. Each program in a script that "
                          "runs needs a rule too."));
  package.WriteTo(draft);
  return absl::OkStatus();
}

}  // namespace bailiff::authoring
