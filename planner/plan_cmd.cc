// Plans what cmd.exe does with a line.

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/words/words.h"
#include "planner/command_planner.h"
#include "policy/windows/cmd_text.h"
#include "policy/windows/command_line.h"
#include "policy/windows/paths.h"

namespace bailiff::planner {
namespace {

using CmdKind = windows::CmdCommand::Kind;

// `set NAME=value` and `set "NAME=value"`. A blank at the end is the value's.
void PlanCmdSet(StepId id, const Site& site, absl::string_view arguments,
                CommandPlanner& planner) {
  absl::string_view text = absl::StripLeadingAsciiWhitespace(arguments);
  if (absl::ConsumePrefix(&text, "\"")) text = text.substr(0, text.rfind('"'));
  const size_t equals = text.find('=');
  const absl::string_view name = text.substr(0, equals);
  const bool lists = equals == absl::string_view::npos;
  if (!std::ranges::all_of(lists ? absl::StripAsciiWhitespace(name) : name,
                           shell::IsNameCharacter)) {
    planner.plan().Unreadable(id, site,
                              "set is read only with a plain name and no /a "
                              "or /p");
  } else if (!lists && equals + 1 == text.size()) {
    planner.variables().Remove(site, text, name);
  } else if (!lists) {
    planner.variables().Assign(site, {text});
  }
}

}  // namespace

// Where cmd.exe is if its `cd` succeeds.
Directories CommandPlanner::PlanCmdCd(StepId id, const Context& at,
                                      absl::string_view arguments) {
  arguments = absl::StripAsciiWhitespace(arguments);
  const bool changes_drive = absl::StartsWithIgnoreCase(arguments, "/d ");
  const std::string target = absl::StrReplaceAll(
      absl::StripAsciiWhitespace(arguments.substr(changes_drive ? 3 : 0)),
      {{"\"", ""}});
  if (target.empty()) return at.directories;
  if (absl::StrContains("/,;= ", target[0])) return {};
  const absl::StatusOr<std::vector<std::string>> paths =
      WindowsPaths(at, target);
  if (!paths.ok()) RefuseWindowsPath(id, target, paths.status());
  if (!paths.ok() || paths->empty()) return {};
  std::vector<Directories::Entry> entries;
  for (const std::string& path : *paths) entries.push_back({path});
  const Directories there(std::move(entries));
  // Without /d, a folder on another drive is only noted for later.
  return changes_drive || !windows::IsRooted(target)
             ? there
             : there.Join(at.directories);
}

// Returns where cmd.exe is if the command succeeds.
Directories CommandPlanner::PlanCmdCommand(const Context& at,
                                           const windows::CmdCommand& command) {
  const std::optional<std::vector<std::string>> arguments =
      windows::SplitArguments(command.arguments);
  std::vector<shell::Value> words = {{command.name}};
  if (arguments) {
    for (const std::string& word : *arguments) words.push_back({word});
  } else {
    words.push_back(shell::Value::Unknown(command.arguments));
  }
  if (command.kind == CmdKind::kProgram) {
    PlanProgram(at, words, command.source);
    return at.directories;
  }
  const StepId id =
      plan_.Add(v1::Step::BUILTIN, at.site, command.source, words);
  if (plan_.stopped()) return at.directories;
  plan_.ApplyToBuiltin(id,
                       plan_.Judge({.name = command.name,
                                    .real_name = command.alias,
                                    .arguments = ArgumentsOf(words)}),
                       command.kind == CmdKind::kHarmlessBuiltin);
  if (command.name == "set") PlanCmdSet(id, at.site, command.arguments, *this);
  return HasWord("cd chdir", command.name)
             ? PlanCmdCd(id, at, command.arguments)
             : at.directories;
}

void CommandPlanner::PlanCmdText(const Context& outside,
                                 absl::string_view text) {
  if (!plan_.Spend(outside.site, text.size())) return;
  const auto commands = windows::ReadCmdText(text);
  if (!commands.ok()) {
    return plan_.Unreadable(outside.site, text, commands.status().message());
  }
  if (std::ranges::any_of(outside.directories.Paths(), windows::IsOnShare)) {
    return plan_.Unreadable(outside.site, text,
                            "cmd.exe leaves a network share for the folder of "
                            "Windows before it starts");
  }
  Context at = outside;
  at.searcher = Searcher::kCmd;
  // Wherever it may be, whichever commands have failed.
  Directories any = at.directories;
  for (const windows::CmdCommand& command : *commands) {
    if (!command.needs_success) at.directories = any;
    for (const windows::CmdRedirection& redirection : command.redirections) {
      const shell::Value file{redirection.file};
      JudgeWindowsFile(at, redirection.file,
                       {.step = plan_.Add(v1::Step::REDIRECTION, at.site,
                                          redirection.source, {&file, 1}),
                        .reads = !redirection.writes,
                        .writes = redirection.writes});
    }
    if (command.kind == CmdKind::kGroup) continue;
    at.line = &command.arguments;
    at.directories = PlanCmdCommand(at, command);
    any = any.Join(at.directories);
  }
}

}  // namespace bailiff::planner
