#include "authoring/command.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "authoring/policy_text.h"
#include "base/path.h"
#include "policy/rules/example.h"
#include "policy/rules/explain.h"
#include "policy/windows/names.h"

namespace bailiff::authoring {
namespace {

Command CommandNamed(const Scope& scope, absl::string_view path) {
  if (!scope.platform().has_program_extensions) {
    return {.name = std::string(BaseName(path))};
  }
  path.remove_prefix(path.find_last_of("/\\") + 1);
  return {.name = windows::ProgramName(path), .folded = true};
}

std::string RulePathOf(const Scope& scope,
                       const std::optional<Program>& found) {
  if (!found) return "";
  const std::string& real = found->file.real_path;
  const std::string& workspace = scope.files.workspace();
  return IsWithin(real, workspace)
             ? absl::StrCat("./", RelativeTo(real, workspace))
             : PathForUser(real);
}

// A word that was not valid UTF-8 has lost its bytes, so it too is unknown.
void AddWord(const std::string& text, bool dynamic, Command& command) {
  if (dynamic || absl::StrContains(text, "\uFFFD")) {
    command.open_ended = true;
    command.ending.clear();
  } else {
    (command.open_ended ? command.ending : command.arguments).push_back(text);
  }
}

}  // namespace

std::optional<Command> Command::OfStep(const Scope& scope,
                                       const v1::Step& step) {
  const bool program = step.kind() == v1::Step::PROGRAM;
  if ((!program && step.kind() != v1::Step::BUILTIN) || step.words().empty() ||
      step.words(0).dynamic()) {
    return std::nullopt;
  }
  Command command = CommandNamed(scope, step.words(0).text());
  for (int i = 1; i < step.words_size(); ++i) {
    AddWord(step.words(i).text(), step.words(i).dynamic(), command);
  }
  if (!program) return command;
  const std::optional<Program> found =
      step.program().empty()
          ? std::nullopt
          : scope.programs.Find(PathFromUser(step.program()).value_or(""), "/");
  command.missing = !found;
  command.writable = found && found->file.writable;
  command.path = RulePathOf(scope, found);
  return command;
}

Command Command::OfAttempt(const Scope& scope, const v1::Violation& attempt) {
  Command command = CommandNamed(scope, attempt.subject());
  for (int i = 1; i < attempt.argv_size(); ++i) {
    AddWord(attempt.argv(i), false, command);
  }
  // What the host cannot see is in the sandbox's own folders.
  const std::optional<Program> found =
      scope.programs.Find(attempt.subject(), "/");
  command.writable = !found || found->file.writable;
  command.path = RulePathOf(scope, found);
  return command;
}

Ruling Command::JudgedBy(const RuleSet& rules) const {
  std::vector<Argument> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) words.push_back({argument});
  if (open_ended) words.push_back({"...", /*dynamic=*/true});
  // Without a path, it is somewhere that no rule names.
  const std::string real_path = CleanPath(
      JoinPath(matching::kExampleWorkspace, PathFromUser(path).value_or("")));
  return rules.Judge({.name = name,
                      .writable = writable,
                      .arguments = words,
                      .guarded = true,
                      .folded = folded,
                      .real_path = real_path,
                      .workspace = matching::kExampleWorkspace});
}

std::string Command::Line() const {
  std::vector<std::string> words = {absl::StrCat(writable ? "./" : "", name)};
  if (writable && BaseName(path) == name) words[0] = path;
  words.insert(words.end(), arguments.begin(), arguments.end());
  return CommandLine(words) + (open_ended ? " ..." : "");
}

std::optional<v1::Rule> Command::ProgramRule() const {
  const std::string pattern = matching::ProgramPattern(name);
  const bool wild = absl::StrContains(pattern, '?');
  if (wild && !writable && !missing) return std::nullopt;
  v1::Rule rule;
  rule.set_verdict(v1::ALLOW);
  rule.add_program(pattern);
  rule.set_only_in_workspace(writable || wild);
  rule.set_in_workspace(missing && !wild);
  if (!CheckLoads(rule).ok()) return std::nullopt;
  return rule;
}

std::string Command::ArgumentsPattern() const {
  const auto joined = [](const std::vector<std::string>& words) {
    return absl::StrJoin(words, " ",
                         [](std::string* out, const std::string& word) {
                           *out += WordPattern(word);
                         });
  };
  const std::string start = joined(arguments);
  if (!open_ended) return start.empty() ? "^$" : start;
  if (arguments.empty()) return ending.empty() ? "" : "(.* )?" + joined(ending);
  return absl::StrCat(start, "( .*)?", ending.empty() ? "" : " ",
                      joined(ending));
}

std::optional<std::string> RefusedVariable(const v1::Step& step) {
  if (step.reason() != v1::VARIABLE_NOT_ALLOWED || step.words().empty()) {
    return std::nullopt;
  }
  const std::string& name = step.words(0).text();
  const bool plain = !name.empty() && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || c == '_';
  });
  return plain ? std::optional(name) : std::nullopt;
}

}  // namespace bailiff::authoring
