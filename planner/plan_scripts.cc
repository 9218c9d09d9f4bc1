// Plans what package managers and script runners start.

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/words/words.h"
#include "planner/command_planner.h"
#include "planner/launch.h"
#include "planner/launch_line.h"

namespace bailiff::planner {

void CommandPlanner::PlanScripts(const Context& inside,
                                 absl::string_view program, Words words,
                                 std::span<const CompiledRule* const> rules) {
  if (inside.cleared) {
    plan_.Unreadable(inside.site, program,
                     "an emptied environment drops the settings that keep a "
                     "package manager to the plan");
  }
  if (!variables_.npm_prefix_known() && HasWord("npm npx", program)) {
    plan_.LeaveToGuard(inside.site.parent, inside.site,
                       "PREFIX and DESTDIR choose a file of npm's settings");
  }
  if (!expander_) expander_.emplace(plan_.scope());
  const auto arguments = ArgumentsOf(words);
  std::vector<std::optional<std::string>> directories;
  for (std::string& path : UseDirectories(inside)) {
    // A program sees the real path, whatever $PWD says.
    const FileAccess& files = plan_.scope().files;
    if (path != files.workspace()) path = files.Explain(path).path();
    if (!absl::c_linear_search(directories, path))
      directories.emplace_back(path);
  }
  if (directories.empty()) directories.emplace_back();
  for (std::optional<std::string>& directory : directories) {
    if (plan_.stopped()) return;
    Expansion expansion = expander_->Expand({.program = program,
                                             .arguments = arguments,
                                             .directory = std::move(directory),
                                             .rules = rules,
                                             .inherited = inside.inherited,
                                             .guarded = plan_.guarded()});
    for (ScriptProblem& problem : expansion.problems) {
      if (problem.refusal.reason() == v1::PLAN_LIMIT) {
        plan_.Stop(inside.site, problem.origin, problem.refusal.message());
      }
      plan_.Refuse(plan_.Add(v1::Step::CONSTRUCT,
                             {.parent = inside.site.parent}, problem.origin),
                   problem.verdict, std::move(problem.refusal));
    }
    if (expansion.npm_fetches) plan_.FetchAsNpm();
    for (std::string& note : expansion.notes) plan_.Note(std::move(note));
    for (auto& [name, value] : expansion.environment) {
      needed_variables_[name] = std::move(value);
    }
    for (const ScriptRun& run : expansion.runs) PlanRun(inside, run);
  }
}

void CommandPlanner::PlanRun(const Context& inside, const ScriptRun& run) {
  std::vector<shell::Value> words;
  for (const v1::Word& word : run.words) {
    words.push_back(word.dynamic() ? shell::Value::Unknown(word.text())
                                   : shell::Value{word.text()});
  }
  const std::string text = words.empty() ? run.text : ShowWords(words);
  Context at = inside;
  at.site.position = {};
  at.site.parent = plan_.Add(v1::Step::SCRIPT, at.site, text);
  if (!plan_.Spend(at.site, text.size() + run.identity.size())) return;
  plan_.step(at.site.parent).set_origin(Excerpt(run.origin));

  const int changes = variables_.changes();
  if (!run.identity.empty()) {
    const auto [known, added] = runs_.try_emplace(run.identity, kPlanning);
    if (!added && known->second == kPlanning) {
      // Most cycles are on a branch that is not taken twice.
      if (plan_.guarded() && plan_.default_verdict() == v1::ALLOW) {
        return plan_.LeaveToGuard(at.site.parent, at.site,
                                  "it may lead to itself");
      }
      return plan_.Stop(at.site, text,
                        absl::StrCat("the scripts form a cycle: ",
                                     Excerpt(run.origin), " leads to itself"));
    }
    if (!added && known->second == changes) {
      return plan_.Remark(at.site.parent, "(planned above)");
    }
    known->second = kPlanning;
  }

  // An outer script's folders stay on the PATH, behind this one's.
  std::vector<std::string> search_first = run.search_first;
  for (const std::string& folder : inside.search_first) {
    if (!absl::c_linear_search(search_first, folder)) {
      search_first.push_back(folder);
    }
  }
  at.search_first = search_first;
  if (!run.manifests.empty()) at.manifests = run.manifests;
  at.inherited = &run.inherited;
  at.directories =
      run.directory.empty() ? Directories() : Directories(run.directory);
  for (const std::string& assignment : run.assignments) {
    // Without its value, it is known only at run time.
    if (variables_.Assign(at.site, {assignment})) continue;
    variables_.Export(assignment);
    variables_.Assign(at.site, assignment, assignment, std::nullopt,
                      {Content::kUnknown});
  }
  if (plan_.scope().platform().has_cmd) at.searcher = Searcher::kCmd;
  if (words.empty() && plan_.scope().platform().has_cmd) {
    UseCmd(at.site, *this);
    PlanCmdText(at, run.text);
    if (run.maybe_posix) {
      constexpr shell::Dialect kDialect = shell::Dialect::kBash;
      PlanScript(at, Parse(run.text, kDialect), kDialect);
    }
  } else if (words.empty()) {
    for (const std::string& older : run.older_texts) {
      launch_.add_shells()->set_text(older);
    }
    PlanBody(at, run.text);
  } else {
    PlanProgram(at, words, text);
  }
  if (!run.identity.empty()) runs_[run.identity] = changes;
}

void CommandPlanner::PlanBody(const Context& at, const std::string& text) {
  const Scope& scope = plan_.scope();
  const std::optional<Program> sh = Find("sh", at, "");
  if (sh && sh->file.writable) {
    // A package has put its own `sh` first, which is a program like any other.
    const shell::Value words[] = {{"sh"}, {"-c"}, {text}};
    PlanProgram(at, words, ShowWords(words));
    return;
  }
  const std::optional<shell::Dialect> dialect =
      DialectOf("sh", sh ? BaseName(sh->file.real_path) : "");
  if (!dialect) {
    return plan_.Unreadable(at.site, "sh",
                            "the planner does not read this shell's text");
  }
  if (sh) {
    if (auto mismatch = scope.programs.CheckPins(*sh)) {
      plan_.Refuse(at.site.parent, v1::DENY, *std::move(mismatch));
    }
    Pin(*sh);
  }
  launch_.add_shells()->set_text(text);
  PlanScript(at, Parse(text, *dialect), *dialect);
}

}  // namespace bailiff::planner
