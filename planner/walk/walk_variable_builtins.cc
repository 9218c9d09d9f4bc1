// The builtins that assign variables or take their names.

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/words/words.h"
#include "planner/walk/builtin_options.h"
#include "planner/walk/shell_walker.h"

namespace bailiff::planner {
namespace {

constexpr absl::string_view kUnknownVariable =
    "the variable is known only at run time";

// A builtin that puts what it reads into variables.
struct ReaderSyntax {
  absl::string_view names;
  // Option letters: those with a value, and those whose value is a variable.
  absl::string_view with_value;
  absl::string_view naming;
  // Which operands are variables.
  size_t first = 0;
  size_t count = 0;
  bool arrays = false;
};

constexpr ReaderSyntax kReaders[] = {
    {"read", "adinNptu", "a", 0, std::string::npos},
    {"mapfile readarray", "CcdnOsu", "", 0, 1, true},
    {"getopts", "", "", 1, 1},
    {"wait", "p", "p"},
};

// Whether the format has a %n, which assigns to the variable in an argument.
bool FormatAssigns(absl::string_view format) {
  for (size_t at = format.find('%'); at != absl::string_view::npos;
       at = format.find('%', at + 1)) {
    at = format.find_first_not_of("#'-+ 0123456789.*hjlLtz", at + 1);
    if (at == absl::string_view::npos) break;
    if (format[at] == 'n') return true;
  }
  return false;
}

// Whether the shell leaves the word unsplit, as an argument of `export`.
bool IsWrittenAsAssignment(const shell::Value& value) {
  if (value.word == nullptr) return false;
  absl::string_view name = value.word->source;
  name = name.substr(0, name.find('='));
  absl::ConsumeSuffix(&name, "+");
  return shell::IsName(name);
}

}  // namespace

void ShellWalker::AssignTo(const shell::Value& name, const Call& call) {
  if (name.dynamic) {
    plan_.LeaveToGuard(call.step, call.at.site, kUnknownVariable);
    return JudgeReference(name, call.at.site);
  }
  Site site = call.at.site;
  site.parent = call.step;
  JudgeReference(name, site);
  const absl::string_view bare = name.text.substr(0, name.text.find('['));
  if (bare != name.text) variables_.MarkArray(bare);
  if (!shell::IsName(bare)) return;
  variables_.Assign(site, name.text, bare, std::nullopt, {Content::kUnknown});
}

ShellWalker::Flow ShellWalker::WalkRead(const Call& call) {
  const ReaderSyntax& syntax =
      *std::ranges::find_if(kReaders, [&](const ReaderSyntax& entry) {
        return HasWord(entry.names, call.words[0].text);
      });
  const BuiltinOptions options(call.arguments(), syntax.with_value);
  if (syntax.arrays && options.HasAny("C")) {
    plan_.Unreadable(call.step, call.at.site, "its callback is run as text");
  }
  if (syntax.count == 0) {
    // Process ids are no options, and `wait $pid` is common.
    for (const shell::Value& operand : options.operands) {
      if (!bash() || !operand.dynamic) continue;
      variables_.Evaluate(
          {call.at.site, Excerpt(call.text), Origin::OfValue(operand)});
    }
  }
  if (options.uncertain && (syntax.count > 0 || !options.values.empty())) {
    plan_.LeaveToGuard(call.step, call.at.site, kUnknownVariable);
  }
  for (const auto& [letter, value] : options.values) {
    if (!absl::StrContains(syntax.naming, letter)) continue;
    variables_.MarkArray(value.text);
    AssignTo(value, call);
  }
  for (size_t i = 0; i < options.operands.size() && syntax.count > 0; ++i) {
    const shell::Value& operand = options.operands[i];
    if (i < syntax.first ? !operand.splits : i - syntax.first >= syntax.count) {
      continue;
    }
    if (syntax.arrays) variables_.MarkArray(operand.text);
    AssignTo(operand, call);
  }
  return Flow(call.at.directories);
}

ShellWalker::Flow ShellWalker::WalkPrintf(const Call& call) {
  const BuiltinOptions options(call.arguments(), "v");
  for (const auto& [letter, name] : options.values) AssignTo(name, call);
  if (bash() && !options.operands.empty()) {
    const shell::Value& format = options.operands[0];
    if (!format.dynamic && FormatAssigns(format.text)) {
      plan_.Unreadable(call.step, call.at.site, "%n assigns to a variable");
    }
    // It may be -v, or hold a %n.
    if (format.dynamic && (format.splits || options.operands.size() > 1)) {
      variables_.Evaluate(
          {call.at.site, Excerpt(call.text), Origin::OfValue(format)});
    }
  }
  return Flow(call.at.directories);
}

// Bash's `test -v 'a[$(command)]'` runs the command, and the -v may itself come
// from an expansion.
ShellWalker::Flow ShellWalker::WalkTestBuiltin(const Call& call) {
  for (size_t i = 1; bash() && i < call.words.size(); ++i) {
    const shell::Value& before = call.words[i - 1];
    if (call.words[i].splits || before.Is("-v") ||
        (before.dynamic && (before.splits || before.MayBeOption()))) {
      JudgeReference(call.words[i], call.at.site);
    }
  }
  return Flow(call.at.directories);
}

ShellWalker::Flow ShellWalker::WalkLet(const Call& call) {
  for (const shell::Value& word : call.arguments()) {
    if (!word.dynamic) {
      JudgeArithmetic({.source = word.text, .parts = {{.text = word.text}}},
                      call.at.site);
      continue;
    }
    JudgeArithmetic(*word.word, call.at.site);
    if (HasActiveText(*word.word)) {
      variables_.Evaluate(
          {call.at.site, Excerpt(word.text), {Content::kUnknown}});
    }
  }
  return Flow(call.at.directories);
}

ShellWalker::Flow ShellWalker::WalkUnset(const Call& call) {
  const BuiltinOptions options(call.arguments(), "");
  for (const shell::Value& name : options.operands) {
    JudgeReference(name, call.at.site);
    if (name.dynamic) {
      plan_.LeaveToGuard(call.step, call.at.site, kUnknownVariable);
      continue;
    }
    Undefine(name.text);
    if (options.letters == "f") continue;
    variables_.Remove(call.at.site, call.text,
                      name.text.substr(0, name.text.find('[')));
  }
  return Flow(call.at.directories);
}

ShellWalker::Flow ShellWalker::WalkDeclare(const Call& call) {
  const absl::string_view builtin = call.words[0].text;
  const BuiltinOptions options(call.arguments(), "", /*plus=*/true);
  const bool exports = builtin == "export";
  if (!exports && options.HasAny("n")) {
    plan_.Unreadable(call.step, call.at.site,
                     "a name reference makes one variable stand for another");
  }
  // A new local variable hides the outer one, as if that were unset.
  const bool removes = exports ? options.HasAny("n")
                               : absl::StrContains(options.plus_letters, 'x') ||
                                     (builtin != "readonly" &&
                                      call_depth_ > 0 && !options.HasAny("p"));
  for (const shell::Value& operand : options.operands) {
    if (!options.HasAny("fF")) {
      if (exports || options.HasAny("x")) {
        const absl::string_view start = operand.Start();
        variables_.Export(start.substr(0, start.find_first_of("[+=")));
      }
      if (removes && !operand.dynamic && shell::IsName(operand.text)) {
        variables_.Remove(call.at.site, call.text, operand.text);
      }
      Declare(operand, options.letters, call);
    } else if (exports || options.HasAny("x")) {
      variables_.Assign(call.at.site, call.text,
                        absl::StrCat("BASH_FUNC_", operand.text, "%%"),
                        std::nullopt, {Content::kUnknown});
    }
  }
  return Flow(call.at.directories);
}

void ShellWalker::Declare(const shell::Value& operand,
                          absl::string_view letters, const Call& call) {
  Site site = call.at.site;
  site.parent = call.step;
  // An array has been judged with the command's words.
  const shell::Assignment* array =
      operand.word != nullptr ? operand.word->array : nullptr;
  const absl::string_view start = array ? array->name : operand.Start();
  const size_t end = start.find_first_of("[+=");
  const absl::string_view name = start.substr(0, end);
  const absl::string_view rest = start.substr(name.size());
  if (operand.dynamic && array == nullptr) {
    const bool unsplit = call.direct && IsWrittenAsAssignment(operand) &&
                         IsBare(*call.words[0].word, call.words[0].text);
    const bool named =
        absl::StartsWith(rest, "=") || absl::StartsWith(rest, "+=");
    if (!named || (operand.splits && !unsplit)) {
      plan_.LeaveToGuard(call.step, call.at.site, kUnknownVariable);
    }
    if (!named) return JudgeReference(operand, site);
  }
  if (!shell::IsName(name)) return;
  if (letters.find_first_of("aA") != absl::string_view::npos) {
    variables_.MarkArray(name);
  }
  // Whatever is assigned to an integer is evaluated.
  if (absl::StrContains(letters, 'i')) {
    variables_.Evaluate({site, Excerpt(call.text), Origin::OfVariable(name)});
  }
  if (rest.empty()) return;
  const Origin origin = operand.dynamic
                            ? Origin::OfWord(*operand.word, start.find('=') + 1)
                            : Origin::OfText(rest.substr(rest.find('=') + 1));
  if (rest[0] == '[') {
    AssignTo(operand, call);
  } else if (rest[0] == '=') {
    variables_.Assign(site, operand, /*exported=*/false);
  } else {
    variables_.Assign(site, operand.text, name, std::nullopt, origin);
  }
  // For an array, bash reads a value in parentheses as a list of words.
  if (bash()) {
    variables_.Evaluate({site, Excerpt(operand.text), origin, Content::kPlain,
                         std::string(name)});
  }
}

}  // namespace bailiff::planner
