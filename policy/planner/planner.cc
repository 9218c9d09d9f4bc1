#include "policy/planner/planner.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/planner/command_planner.h"
#include "policy/planner/launch.h"
#include "policy/planner/plan_builder.h"
#include "policy/planner/request_checks.h"
#include "policy/planner/shell_walker.h"
#include "policy/programs/content.h"
#include "policy/shell/expand.h"

namespace bailiff {
namespace planner {
namespace {

// The words of a script that is one program with literal arguments, and so
// needs no shell. Empty for any other script.
std::vector<shell::Value> LiteralCommand(const shell::Script& script,
                                         const shell::Surroundings& around) {
  if (script.error() || script.lines().size() != 1 ||
      script.lines()[0].children.size() != 1) {
    return {};
  }
  const shell::Command& command = script.lines()[0].children[0];
  if (command.kind != shell::Command::Kind::kSimple || command.prefixed ||
      !command.assignments.empty() || !command.redirections.empty()) {
    return {};
  }
  // More are left to the walker, which counts what they cost.
  constexpr size_t kMaxWords = 100'000;
  std::vector<shell::Value> words;
  for (const shell::Word& word : command.words) {
    ExpandArgument(word, around, words);
    if (words.size() > kMaxWords) return {};
  }
  if (words.empty() || std::ranges::any_of(words, &shell::Value::dynamic) ||
      IsBuiltin(words[0].text, around.dialect)) {
    return {};
  }
  return words;
}

// A shell runs a file that has no "#!" line itself, where exec would fail.
bool IsBareScript(absl::string_view word, const Context& at,
                  const Scope& scope) {
  if (!absl::StrContains(word, '/')) return false;
  const auto found =
      scope.files.Locate(JoinPath(at.directories.entries().front().path, word));
  if (!found.ok() || !found->info.IsProgram()) return false;
  const absl::StatusOr<Handle> file = OpenRegularFile(found->host_path);
  const std::string head = file.ok() ? ReadFileHead(*file, 4) : "#!";
  return !absl::StartsWith(head, "#!") && head != "\177ELF";
}

void PlanDirectStart(const Context& at, Words words, absl::string_view text,
                     CommandPlanner& planner, PlannedRun& run) {
  const std::optional<Program> program = planner.PlanProgram(at, words, text);
  planner.Finish();
  if (!program) {
    run.missing_program =
        words[0].text.empty() ? "''" : std::string(words[0].text);
    return;
  }
  run.launch.set_program(program->file.path);
  for (const shell::Value& word : words) {
    run.launch.add_argv(word.text.data(), word.text.size());
  }
}

void PlanText(Context at, const v1::RunRequest& request,
              CommandPlanner& planner, PlannedRun& run) {
  PlanBuilder& plan = planner.plan();
  const std::optional<ChosenShell> chosen = ChooseShell(request.shell(), plan);
  if (!chosen) return;
  const absl::string_view text = request.command();
  const shell::Script& script = planner.Parse(text, chosen->dialect);
  const std::vector<shell::Value> words = LiteralCommand(
      script, {chosen->dialect, planner.variables().home(), &planner.texts()});
  if (!words.empty() && !IsBareScript(words[0].text, at, plan.scope())) {
    const absl::string_view source = script.lines()[0].children[0].source;
    at.site.position = script.Locate(source);
    return PlanDirectStart(at, words, source, planner, run);
  }

  at.site.parent = plan.Add(
      v1::Step::SCRIPT, at.site,
      text.empty() ? chosen->name + " -i" : absl::StripAsciiWhitespace(text));
  if (text.empty()) {
    plan.LeaveToGuard(at.site.parent, at.site,
                      "an interactive shell runs whatever is typed");
  }
  planner.Pin(chosen->program);
  planner.PlanScript(at, script, chosen->dialect);
  planner.Finish();
  run.plan.set_shell(ToValidUtf8(chosen->program.file.path));
  LaunchShell(*chosen, text, plan.left_to_guard(), run.launch);
}

// What the request itself sets is the host's doing, so no default verdict
// applies: the policy names the variable, or the request is refused.
void JudgeEnvironment(const v1::RunRequest& request, PlanBuilder& plan) {
  const EnvironmentRules& rules = plan.scope().environment;
  std::vector<std::pair<absl::string_view, v1::Refusal>> refused;
  for (const auto& [name, value] : request.set_env()) {
    if (auto refusal = rules.JudgeAssignment(name, value)) {
      refused.emplace_back(name, *std::move(refusal));
    }
  }
  // A map's order differs from run to run.
  std::ranges::sort(refused, {}, [](const auto& entry) { return entry.first; });
  for (const std::string& name : request.unset_env()) {
    if (auto refusal = rules.JudgeRemoval(name)) {
      refused.emplace_back(name, *std::move(refusal));
    }
  }
  for (auto& [name, refusal] : refused) {
    plan.Refuse(plan.Add(v1::Step::ASSIGNMENT, {}, name), v1::DENY,
                std::move(refusal));
  }
}

void PlanCommand(const v1::RunRequest& request, const std::string& directory,
                 bool terminal, PlanBuilder& plan, PlannedRun& run) {
  run.plan.set_working_directory(ToValidUtf8(directory));
  run.launch.set_working_directory(directory);
  Variables environment = plan.scope().environment.Build(request, terminal);
  CommandPlanner planner(plan, environment, run.launch);
  for (const char* name : {"PATH", "PREFIX", "DESTDIR"}) {
    if (request.set_env().count(name) > 0 ||
        std::ranges::count(request.unset_env(), name) > 0) {
      planner.variables().NoteChange(name);
    }
  }
  const Context at{.directories = Directories(directory)};
  if (request.argv().empty()) {
    PlanText(at, request, planner, run);
  } else {
    std::vector<shell::Value> words;
    words.reserve(request.argv_size());
    for (const std::string& word : request.argv()) words.push_back({word});
    PlanDirectStart(at, words, ShowWords(words), planner, run);
  }
  for (const auto& [name, value] : planner.needed_variables()) {
    environment[name] = value;
  }
  run.launch.mutable_environment()->Reserve(
      static_cast<int>(environment.size()));
  for (const auto& [name, value] : environment) {
    run.launch.add_environment(absl::StrCat(name, "=", value));
  }
}

}  // namespace
}  // namespace planner

absl::StatusOr<PlannedRun> PlanRequest(const Scope& scope,
                                       const v1::RunRequest& request,
                                       const PlanOptions& options) {
  RETURN_IF_ERROR(planner::ValidateRequest(request, options));
  PlannedRun run;
  planner::PlanBuilder plan(scope, options.guarded, run);
  *run.plan.mutable_limits() = JudgeLimits(request.limits(), options, plan);
  planner::JudgeEnvironment(request, plan);
  ASSIGN_OR_RETURN(const std::optional<std::string> directory,
                   JudgeWorkingDirectory(request.working_directory(), plan));
  if (directory) {
    planner::PlanCommand(request, *directory, options.terminal, plan, run);
  }
  plan.Finish();
  if (run.plan.verdict() == v1::DENY) run.missing_program.clear();
  if (run.plan.verdict() == v1::DENY || !run.missing_program.empty()) {
    run.launch.Clear();
  }
  return run;
}

}  // namespace bailiff
