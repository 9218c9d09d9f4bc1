// Plans programs on Windows. No exec guard will look again, so a word is judged
// as every file that it may stand for, with the arguments that file will see.

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "planner/command_planner.h"
#include "planner/launch.h"
#include "policy/files/name_rules.h"
#include "policy/programs/windows_search.h"
#include "policy/windows/cmd_text.h"
#include "policy/windows/command_line.h"
#include "policy/windows/names.h"
#include "policy/windows/paths.h"

namespace bailiff::planner {
namespace {

absl::string_view LastName(absl::string_view word) {
  return word.substr(word.find_last_of("/\\") + 1);
}

bool IsOneOf(absl::string_view name, absl::string_view real_name,
             absl::string_view programs) {
  return HasWord(programs, windows::ProgramName(name)) ||
         HasWord(programs, windows::ProgramName(real_name));
}

bool IsBatch(const ProgramFile& file) {
  return windows::IsBatchName(file.path) ||
         windows::IsBatchName(file.real_path);
}

// PowerShell is an interpreter like any other for a script's file. Whatever
// else it is given may be text, or make it read some.
bool RunsPowerShellFile(Words arguments) {
  for (size_t i = 0; i + 1 < arguments.size(); ++i) {
    if (arguments[i].dynamic || arguments[i + 1].dynamic) break;
    const std::string option = absl::AsciiStrToLower(arguments[i].text);
    if (option == "-file") {
      return absl::EndsWithIgnoreCase(arguments[i + 1].text, ".ps1");
    }
    if (option == "-executionpolicy") {
      ++i;
    } else if (!HasWord("-noprofile -nologo -noninteractive", option)) {
      break;
    }
  }
  return false;
}

// Given a line by a program that is not its own, the MSYS runtime reads single
// quotes, wildcards and escapes in it.
void DoubtForMsys(absl::string_view line, std::vector<shell::Value>& words) {
  const bool escapes = absl::StrContains(line, '"');
  for (shell::Value& word : std::span(words).subspan(1)) {
    if (word.text.find_first_of(escapes ? "'*?[{\\\"" : "'*?[{") !=
            absl::string_view::npos ||
        absl::StartsWith(word.text, "@") || absl::StartsWith(word.text, "~")) {
      word = shell::Value::Unknown(word.text);
    }
  }
}

}  // namespace

std::optional<std::string> CommandPlanner::BashPath(
    absl::string_view directory, absl::string_view text) const {
  const std::optional<std::string> spelled =
      windows::FromBashPath(text, plan_.scope().files.git_root());
  if (!spelled) return std::nullopt;
  absl::StatusOr<std::string> path = windows::ResolvePath(directory, *spelled);
  return path.ok() ? std::optional(*std::move(path)) : std::nullopt;
}

// One path for each folder that `at` may be in, or none if that is not known.
absl::StatusOr<std::vector<std::string>> CommandPlanner::WindowsPaths(
    const Context& at, absl::string_view text) {
  const FileAccess& files = plan_.scope().files;
  const std::optional<std::string> spelled =
      at.searcher == Searcher::kBash
          ? windows::FromBashPath(text, files.git_root())
          : std::string(text);
  std::vector<std::string> paths;
  if (!spelled) return paths;
  std::vector<std::string> directories = UseDirectories(at);
  const bool placed = !directories.empty() || windows::IsRooted(*spelled);
  if (directories.empty()) directories.push_back(files.workspace());
  for (const std::string& directory : directories) {
    ASSIGN_OR_RETURN(std::string path,
                     windows::ResolvePath(directory, *spelled));
    if (const absl::Status status = files.Reach(path).status();
        absl::IsInvalidArgument(status)) {
      return status;
    }
    if (placed) paths.push_back(std::move(path));
  }
  return paths;
}

void CommandPlanner::RefuseWindowsPath(StepId id, absl::string_view text,
                                       const absl::Status& why) {
  plan_.Refuse(id, v1::DENY,
               MakeRefusal(v1::PATH_NOT_ALLOWED,
                           absl::StrCat(Excerpt(text), " is not allowed: ",
                                        Excerpt(why.message()))));
}

void CommandPlanner::JudgeWindowsFile(const Context& at, absl::string_view text,
                                      RedirectionJudge::Opening opening) {
  if (at.searcher == Searcher::kBash) {
    const std::string clean = CleanPath(text);
    if (HasWord("/dev/null /dev/stdin /dev/stdout /dev/stderr", clean) ||
        (IsWithin(clean, "/tmp") && !absl::StrContains(clean, '\\'))) {
      return;
    }
  } else if (absl::EqualsIgnoreCase(text, "nul")) {
    return;
  }
  absl::StatusOr<std::vector<std::string>> paths = WindowsPaths(at, text);
  if (!paths.ok()) return RefuseWindowsPath(opening.step, text, paths.status());
  if (paths->empty()) {
    return plan_.Unreadable(opening.step, at.site,
                            "the file is known only at run time");
  }
  opening.paths = *std::move(paths);
  redirections_.JudgeFile(std::move(opening));
}

// Never none.
absl::StatusOr<std::vector<CommandPlanner::Candidate>>
CommandPlanner::WindowsCandidates(const Context& at, absl::string_view word) {
  const FileAccess& files = plan_.scope().files;
  // A link's long name cannot be told from its short one.
  if (windows::LooksLikeShortName(LastName(word))) {
    return absl::InvalidArgumentError(
        "it may be the short name of another program");
  }
  std::vector<Candidate> candidates;
  if (!windows::HasFolder(word)) {
    if (const std::string problem = windows::PathProblem(word);
        !problem.empty()) {
      return absl::InvalidArgumentError(problem);
    }
    candidates.push_back({Find(word, at, "")});
    if (at.searcher != Searcher::kCmd) return candidates;
    // cmd.exe is told to pass over the working directory. Script runners that
    // search by themselves may not.
    for (const std::string& directory : UseDirectories(at)) {
      if (auto near = Find(absl::StrCat("./", word), at, directory)) {
        candidates.push_back({std::move(near)});
      }
    }
    return candidates;
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                   WindowsPaths(at, word));
  for (const std::string& path : paths) {
    // Git Bash has links of its own, which look like plain files.
    candidates.push_back(
        {Find(ToWindowsPath(path), at, files.workspace()),
         at.searcher == Searcher::kBash ||
             files.InWritableArea(files.Explain(path).path())});
  }
  if (paths.empty()) candidates.push_back({.writable = true});
  return candidates;
}

// The words as the program will see them.
std::vector<shell::Value> CommandPlanner::WindowsWords(
    StepId id, const Context& at, Words words,
    const std::optional<Program>& program) {
  std::vector<shell::Value> seen(words.begin(), words.end());
  // Bailiff quotes for what it starts itself.
  if (at.searcher == Searcher::kDirect) return seen;
  const bool maybe_batch = program ? IsBatch(program->file)
                                   : at.searcher == Searcher::kCmd ||
                                         windows::IsBatchName(words[0].text);
  if (!maybe_batch) {
    if (program && at.searcher == Searcher::kCmd && UsesMsys(program->file)) {
      DoubtForMsys(at.line == nullptr ? "\"" : *at.line, seen);
    }
    return seen;
  }
  constexpr absl::string_view kReadAgain =
      "a batch file has cmd.exe read its arguments again, which could start "
      "other commands";
  if (at.line == nullptr) {
    if (std::ranges::any_of(words, [](const shell::Value& word) {
          return word.dynamic || !windows::IsPlainToCmd(word.text);
        })) {
      plan_.Unreadable(id, at.site, kReadAgain);
    }
    return seen;
  }
  const std::optional<std::string> line = windows::ReadAgain(*at.line);
  if (line == *at.line) return seen;
  // What is not there yet may turn out to be either kind of program.
  auto arguments =
      line && program ? windows::SplitArguments(*line) : std::nullopt;
  if (!arguments) {
    plan_.Unreadable(id, at.site, kReadAgain);
    return seen;
  }
  seen.resize(1);
  for (std::string& argument : *arguments) {
    seen.push_back({texts_.Keep(std::move(argument))});
  }
  plan_.SetWords(id, seen);
  return seen;
}

// Returns the rules that grant it.
std::vector<const CompiledRule*> CommandPlanner::JudgeCandidate(
    StepId id, const Context& at, Words words, const Candidate& candidate) {
  const FileAccess& files = plan_.scope().files;
  const std::optional<Program>& program = candidate.program;
  const auto arguments = ArgumentsOf(words);
  Invocation invocation{
      .name = program ? BaseName(program->file.path) : LastName(words[0].text),
      .real_name = program ? BaseName(program->file.real_path) : "",
      .writable = program ? program->file.writable : candidate.writable,
      .arguments = arguments};
  if (program) invocation.real_path = program->file.real_path;
  // First, since no rule that the next refusal suggests would help.
  if (IsOneOf(invocation.name, invocation.real_name, "powershell pwsh") &&
      !RunsPowerShellFile(words.subspan(1))) {
    plan_.Unreadable(id, at.site, "the planner does not read PowerShell");
  }
  Ruling ruling = plan_.Judge(invocation);
  if (program && ruling.reason == v1::NO_MATCHING_RULE &&
      !files.Locate(program->file.real_path).ok()) {
    // On Linux commands would not see it at all.
    invocation.writable = false;
    const Ruling if_granted = plan_.Judge(invocation);
    const std::string folder = ToWindowsPath(DirName(program->file.real_path));
    ruling.message =
        absl::StrCat(Excerpt(invocation.name),
                     " is not allowed: the policy does not grant ", folder);
    ruling.suggestion = absl::StrCat(SpellSetting("read", folder),
                                     if_granted.suggestion.empty() ? "" : "\n",
                                     if_granted.suggestion);
  }
  std::vector<const CompiledRule*> rules = ruling.granting;
  plan_.Apply(id, ruling);
  if (!program) {
    plan_.Remark(id, "not there yet");
    return rules;
  }
  if (at.searcher == Searcher::kCmd &&
      windows::ProgramExtension(program->file.path).empty()) {
    plan_.Unreadable(id, at.site,
                     "Windows opens it with whichever program is registered");
  }
  JudgeFound(id, *program, words);
  return rules;
}

void CommandPlanner::PlanCmdCall(const Context& inside, Words words,
                                 const std::string* line) {
  const StepId id = inside.site.parent;
  std::string own_line;
  if (inside.searcher == Searcher::kDirect) {
    std::vector<std::string> arguments;
    for (const shell::Value& word : words.subspan(1)) {
      arguments.emplace_back(word.text);
    }
    own_line = windows::QuoteArguments(arguments);
  } else if (line == nullptr) {
    return plan_.Unreadable(id, inside.site,
                            "how the line reaches cmd.exe is not known");
  } else if (absl::StrContains(words[0].text, '/')) {
    return plan_.Unreadable(
        id, inside.site, "cmd.exe may take a / in its own path for a switch");
  }
  const absl::StatusOr<windows::CmdCall> call =
      windows::ReadCmdCall(line == nullptr ? own_line : *line);
  if (!call.ok()) {
    return plan_.Unreadable(id, inside.site, call.status().message());
  }
  Context at = inside;
  at.searcher = Searcher::kCmd;
  bool stays_quoted = false;
  if (!call->quoted_name.empty()) {
    const auto named = WindowsCandidates(at, call->quoted_name);
    stays_quoted = named.ok() && std::ranges::any_of(*named, [](auto& one) {
                     return one.program.has_value();
                   });
  }
  if (stays_quoted) PlanCmdText(at, call->quoted_text);
  // A file that a command can write may be gone by then.
  const std::optional<Program> fixed =
      stays_quoted ? Find(call->quoted_name, at, "") : std::nullopt;
  if (!fixed || fixed->file.writable) PlanCmdText(at, call->text);
}

// Plans what a shell, a wrapper or a package manager starts.
void CommandPlanner::PlanInsideOnWindows(
    StepId id, const Context& at, Words words, const Candidate& candidate,
    std::span<const CompiledRule* const> rules) {
  const std::optional<Program>& program = candidate.program;
  const std::string name = windows::ProgramName(LastName(words[0].text));
  const std::string real_name =
      program ? windows::ProgramName(BaseName(program->file.real_path)) : name;
  Context inside = at;
  inside.line = nullptr;
  if (IsOneOf(name, real_name, "cmd")) {
    inside.site.parent = id;
    if (plan_.Descend(inside.site, name)) PlanCmdCall(inside, words, at.line);
  } else {
    inside.searcher =
        !program || UsesMsys(program->file) ? Searcher::kBash : Searcher::kCmd;
    // Git's sh is bash.
    PlanInside(id, inside, words, name, real_name == "sh" ? "bash" : real_name,
               rules);
  }
}

std::optional<Program> CommandPlanner::PlanOnWindows(StepId id,
                                                     const Context& at,
                                                     Words words) {
  const absl::string_view word = words[0].text;
  absl::StatusOr<std::vector<Candidate>> candidates =
      WindowsCandidates(at, word);
  if (!candidates.ok()) {
    RefuseWindowsPath(id, word, candidates.status());
    return std::nullopt;
  }
  if (!windows::HasFolder(word) && !variables_.path_known() &&
      at.site.parent != kNoStep) {
    plan_.LeaveToGuard(id, at.site, "PATH has changed");
  }
  // The likeliest goes last, to be the one that the step shows.
  for (size_t i = candidates->size(); i-- > 0;) {
    const Candidate& candidate = (*candidates)[i];
    const std::vector<shell::Value> seen =
        WindowsWords(id, at, words, candidate.program);
    PlanInsideOnWindows(id, at, seen, candidate,
                        JudgeCandidate(id, at, seen, candidate));
  }
  return std::move(candidates->front().program);
}

}  // namespace bailiff::planner
