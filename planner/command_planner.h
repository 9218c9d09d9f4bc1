#ifndef BAILIFF_PLANNER_COMMAND_PLANNER_H_
#define BAILIFF_PLANNER_COMMAND_PLANNER_H_

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "base/host.h"
#include "planner/directories.h"
#include "planner/plan_builder.h"
#include "planner/redirections.h"
#include "planner/scripts/script_expander.h"
#include "planner/shell/script.h"
#include "planner/shell/value.h"
#include "planner/variables.h"
#include "planner/wrappers/wrappers.h"
#include "policy/programs/program_finder.h"
#include "policy/windows/cmd_text.h"

namespace bailiff::planner {

// What a command inherits from whatever starts it.
struct Context {
  Site site;
  Directories directories;
  // Searched before the PATH, such as node_modules/.bin.
  std::span<const std::string> search_first;
  // Of the packages whose installs fill those.
  std::span<const scripts::Manifest* const> manifests;
  // What the script around the command passed on.
  const Variables* inherited = nullptr;
  // A wrapper has emptied the environment.
  bool cleared = false;
  // On Windows: who looks for the program, and if that is cmd.exe, the
  // arguments as it hands them over.
  Searcher searcher = Searcher::kDirect;
  const std::string* line = nullptr;
};

using Words = std::span<const shell::Value>;

// The words on one line, quoted so that each can be told from the next.
std::string ShowWords(Words words);

// The words after the first, as rules see them.
absl::InlinedVector<Argument, 8> ArgumentsOf(Words words);

// Plans programs, and through wrappers, shells and package managers everything
// that they start. One serves one plan.
class CommandPlanner {
 public:
  CommandPlanner(PlanBuilder& plan, const Variables& environment,
                 internal::Launch& launch)
      : plan_(plan),
        launch_(launch),
        variables_(plan, environment),
        redirections_(plan) {}

  // `words` is not empty. Returns the program, if it is there.
  std::optional<Program> PlanProgram(const Context& at, Words words,
                                     absl::string_view text);
  // Plans what a new shell does with the script.
  void PlanScript(const Context& at, const shell::Script& script,
                  shell::Dialect dialect);
  // Plans what cmd.exe does with the text.
  void PlanCmdText(const Context& outside, absl::string_view text);
  // Judges a redirection's file on Windows. `opening` has no paths yet.
  void JudgeWindowsFile(const Context& at, absl::string_view text,
                        RedirectionJudge::Opening opening);
  // Where a path of Git Bash leads from `directory`, if that is known.
  std::optional<std::string> BashPath(absl::string_view directory,
                                      absl::string_view text) const;
  // Judges what had to wait until the whole plan was known.
  void Finish();

  // The same text gives the same script, which lives as long as the planner.
  const shell::Script& Parse(absl::string_view text, shell::Dialect dialect);
  // Has the run refused if the program changes before it starts.
  void Pin(const Program& program);

  // The folders that `at` may be in, for a step whose meaning depends on that.
  std::vector<std::string> UseDirectories(const Context& at);
  // Counts the steps that depended on a known folder.
  int directory_uses() const { return directory_uses_; }

  PlanBuilder& plan() { return plan_; }
  VariableJudge& variables() { return variables_; }
  RedirectionJudge& redirections() { return redirections_; }
  shell::TextPool& texts() { return texts_; }
  // What package managers need in the run's environment.
  const Variables& needed_variables() const { return needed_variables_; }

 private:
  struct Judged {
    std::optional<Program> program;
    std::vector<const CompiledRule*> rules;
  };

  // A file that a word may stand for on Windows.
  struct Candidate {
    std::optional<Program> program;
    // If it is not there yet: a command could put it there.
    bool writable = false;
  };

  // command_planner.cc
  std::optional<Program> Find(absl::string_view word, const Context& at,
                              const std::string& directory);
  void PlanUnknownProgram(StepId id, const Context& at, Words words);
  Judged JudgeProgram(StepId id, const Context& at, Words words,
                      const std::string& directory);
  void JudgeFound(StepId id, const Program& program, Words words);
  void PlanInside(StepId id, const Context& at, Words words,
                  absl::string_view name, absl::string_view real_name,
                  std::span<const CompiledRule* const> rules);
  void JudgeInterpreters(StepId id, const Program& program, Words words);
  void PlanWrapped(StepId id, const Context& inside, const Unwrapped& wrapped,
                   std::optional<shell::Dialect> dialect);
  Directories Enter(const Context& at, const shell::Value& directory) const;

  // plan_scripts.cc
  void PlanScripts(const Context& inside, absl::string_view program,
                   Words words, std::span<const CompiledRule* const> rules);
  void PlanRun(const Context& inside, const ScriptRun& run);
  void PlanBody(const Context& at, const std::string& text);

  // windows_programs.cc
  absl::StatusOr<std::vector<std::string>> WindowsPaths(const Context& at,
                                                        absl::string_view text);
  void RefuseWindowsPath(StepId id, absl::string_view text,
                         const absl::Status& why);
  absl::StatusOr<std::vector<Candidate>> WindowsCandidates(
      const Context& at, absl::string_view word);
  std::vector<shell::Value> WindowsWords(StepId id, const Context& at,
                                         Words words,
                                         const std::optional<Program>& program);
  std::vector<const CompiledRule*> JudgeCandidate(StepId id, const Context& at,
                                                  Words words,
                                                  const Candidate& candidate);
  void PlanCmdCall(const Context& inside, Words words, const std::string* line);
  void PlanInsideOnWindows(StepId id, const Context& at, Words words,
                           const Candidate& candidate,
                           std::span<const CompiledRule* const> rules);
  std::optional<Program> PlanOnWindows(StepId id, const Context& at,
                                       Words words);

  // plan_cmd.cc
  Directories PlanCmdCd(StepId id, const Context& at,
                        absl::string_view arguments);
  Directories PlanCmdCommand(const Context& at,
                             const windows::CmdCommand& command);

  PlanBuilder& plan_;
  internal::Launch& launch_;
  VariableJudge variables_;
  RedirectionJudge redirections_;
  shell::TextPool texts_;
  std::map<std::pair<std::string, shell::Dialect>, std::optional<shell::Script>>
      scripts_;
  int directory_uses_ = 0;
  absl::flat_hash_set<std::string> pinned_;
  // By the searcher, the folders searched first, and the name.
  absl::flat_hash_map<std::string, std::optional<Program>> found_;

  std::optional<ScriptExpander> expander_;
  // By identity: what `VariableJudge::changes` was when a script was planned,
  // or kPlanning while it is.
  static constexpr int kPlanning = -1;
  absl::flat_hash_map<std::string, int> runs_;
  Variables needed_variables_;
};

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_COMMAND_PLANNER_H_
