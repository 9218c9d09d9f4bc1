#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "bailiff/plan.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "planner/command_planner.h"
#include "planner/launch.h"
#include "planner/launch_line.h"
#include "planner/plan_builder.h"
#include "planner/request_checks.h"
#include "planner/scripts/dependencies.h"
#include "planner/shell/expand.h"
#include "planner/walk/shell_walker.h"
#include "policy/programs/content.h"
#include "policy/programs/missing.h"
#include "policy/scope/scope.h"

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
  if (scope.platform().has_msys_bash) {
    // There it runs every script, and only it knows where its /bin is.
    const std::string& directory = at.directories.entries().front().path;
    return IsAbsolute(word) ||
           (!scope.programs.Find(word, directory) &&
            scope.programs.Find(word, directory, {}, Searcher::kBash));
  }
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
  run.launch->set_program(program->file.path);
  for (const shell::Value& word : words) {
    run.launch->add_argv(word.text.data(), word.text.size());
  }
  if (planner.plan().scope().platform().has_command_lines)
    SetCommandLine(*program, planner, *run.launch);
}

// Adds the step for a request's text, and makes it the parent.
void BeginText(const std::string& shell, absl::string_view text, Context& at,
               PlanBuilder& plan) {
  at.site.parent =
      plan.Add(v1::Step::SCRIPT, at.site,
               text.empty() ? shell + " -i" : absl::StripAsciiWhitespace(text));
  if (text.empty()) {
    plan.LeaveToGuard(at.site.parent, at.site,
                      "an interactive shell runs whatever is typed");
  }
}

void PlanTextInCmd(Context at, absl::string_view text, CommandPlanner& planner,
                   PlannedRun& run) {
  const std::optional<Program> cmd = UseCmd(at.site, planner);
  if (!cmd) return;
  text = absl::StripAsciiWhitespace(text);
  BeginText("cmd", text, at, planner.plan());
  planner.PlanCmdText(at, text);
  planner.Finish();
  run.plan.set_shell(ToValidUtf8(PathForUser(cmd->file.path)));
  LaunchCmd(*cmd, text, planner.plan(), *run.launch);
}

// As a program, whose text then gets the default verdict.
void PlanTextInPowerShell(const Context& at, const std::string& name,
                          absl::string_view text, CommandPlanner& planner,
                          PlannedRun& run) {
  std::vector<shell::Value> words = {{name}, {"-NoLogo"}, {"-NoProfile"}};
  if (!text.empty()) {
    words.insert(words.end(), {{"-NonInteractive"}, {"-Command"}, {text}});
  }
  PlanDirectStart(at, words, ShowWords(words), planner, run);
}

void PlanText(Context at, const v1::RunRequest& request,
              CommandPlanner& planner, PlannedRun& run) {
  PlanBuilder& plan = planner.plan();
  const std::optional<std::string> name = ChooseShell(request.shell(), plan);
  if (!name) return;
  const absl::string_view text = request.command();
  if (name == "cmd") return PlanTextInCmd(at, text, planner, run);
  if (name == "powershell" || name == "pwsh") {
    return PlanTextInPowerShell(at, *name, text, planner, run);
  }
  // Windows may have no bash, and a lone command needs none.
  const Platform& platform = plan.scope().platform();
  std::optional<ChosenShell> chosen;
  if (!platform.has_msys_bash) {
    chosen = FindShell(*name, plan);
    if (!chosen) return;
  }
  const shell::Dialect dialect =
      chosen ? chosen->dialect : DialectOnWindows(*name);
  const shell::Script& script = planner.Parse(text, dialect);
  const std::vector<shell::Value> words = LiteralCommand(
      script, {dialect, planner.variables().home(), &planner.texts()});
  // Only a shell would search the request's own PATH.
  const bool findable =
      planner.variables().path_known() || platform.has_msys_bash;
  if (!words.empty() && findable &&
      !IsBareScript(words[0].text, at, plan.scope())) {
    const absl::string_view source = script.lines()[0].children[0].source;
    at.site.position = script.Locate(source);
    return PlanDirectStart(at, words, source, planner, run);
  }

  if (!chosen) chosen = FindShell(*name, plan);
  if (!chosen) return;
  BeginText(chosen->name, text, at, plan);
  planner.Pin(chosen->program);
  planner.PlanScript(at, script, chosen->dialect);
  planner.Finish();
  run.plan.set_shell(ToValidUtf8(PathForUser(chosen->program.file.path)));
  LaunchShell(*chosen, text, plan.left_to_guard(), *run.launch);
  if (platform.has_command_lines) {
    SetCommandLine(chosen->program, planner, *run.launch);
  }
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
  run.plan.set_working_directory(ToValidUtf8(PathForUser(directory)));
  run.launch->set_working_directory(directory);
  run.launch->set_merge_stderr(request.merge_stderr());
  const EnvironmentRules& rules = plan.scope().environment;
  Variables environment = rules.Build(request, terminal);
  CommandPlanner planner(plan, environment, *run.launch);
  const auto note = [&](const std::string& name) {
    if (HasWord("PATH PATHEXT PREFIX DESTDIR", rules.Key(name))) {
      planner.variables().NoteChange(name);
    }
  };
  for (const auto& [name, value] : request.set_env()) note(name);
  std::ranges::for_each(request.unset_env(), note);
  const Context at{.directories = Directories(directory)};
  if (request.argv().empty()) {
    PlanText(at, request, planner, run);
  } else {
    std::vector<shell::Value> words;
    words.reserve(request.argv_size());
    for (const std::string& word : request.argv()) words.push_back({word});
    PlanDirectStart(at, words, ShowWords(words), planner, run);
  }
  // Any program may start Yarn, unseen by the planner.
  if (plan.default_verdict() == v1::ALLOW &&
      scripts::SkipsInstallScripts(plan.scope().policy.settings().packages())) {
    environment.emplace(scripts::kYarnScriptsVariable, "false");
  }
  for (const auto& [name, value] : planner.needed_variables()) {
    environment[rules.Key(name)] = value;
  }
  run.launch->mutable_environment()->Reserve(
      static_cast<int>(environment.size()));
  for (const auto& [name, value] : environment) {
    run.launch->add_environment(absl::StrCat(name, "=", value));
  }
}

}  // namespace
}  // namespace planner

PlannedRun::PlannedRun() : launch(std::make_shared<internal::Launch>()) {}

absl::StatusOr<PlannedRun> PlanRequest(const Scope& scope,
                                       const v1::RunRequest& request,
                                       const PlanOptions& options) {
  RETURN_IF_ERROR(planner::ValidateRequest(request, options));
  if (scope.platform().ignores_variable_case) {
    RETURN_IF_ERROR(planner::CheckNamesDiffer(request, scope.environment));
  }
  PlannedRun run;
  planner::PlanBuilder plan(
      scope, options.guarded && scope.platform().has_exec_guard, run);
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
    run.launch->Clear();
  }
  if (directory && !run.missing_program.empty()) {
    run.why_missing =
        WhyMissing(run.missing_program, *directory, scope.host, scope.files);
  }
  return run;
}

}  // namespace bailiff
