// The arguments and options of a shell.

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/words/words.h"
#include "planner/wrappers/wrappers.h"

namespace bailiff::planner {
namespace {

// Those of `set -o`, then those of `shopt`.
constexpr absl::string_view kHarmlessShellOptions =
    "allexport emacs errexit errtrace functrace hashall ignoreeof monitor "
    "noclobber noexec noglob nolog notify nounset onecmd pipefail "
    "verbose vi xtrace "
    "checkhash checkwinsize dotglob execfail extglob failglob globasciiranges "
    "globskipdots globstar histappend huponexit inherit_errexit nocaseglob "
    "nocasematch nullglob shift_verbose xpg_echo";
constexpr absl::string_view kHarmlessShellLetters = "CETabefhmnoprtuvx";
constexpr absl::string_view kHarmlessLongOptions =
    "--noprofile --norc --noediting --restricted --verbose";
constexpr absl::string_view kStartUpFiles = "the shell reads start-up files";

// Moves `next` past the options, and says whether -c or -s is among them.
std::string ReadShellOptions(std::span<const shell::Value> arguments,
                             size_t& next, Unwrapped& result) {
  std::string modes;
  while (next < arguments.size() && result.unreadable.empty()) {
    const shell::Value& word = arguments[next];
    const absl::string_view start = word.Start();
    if (word.dynamic ||
        (!word.MayBeOption() && !absl::StartsWith(start, "+"))) {
      break;
    }
    ++next;
    if (start == "--" || start == "-") break;
    if (start == "--help" || start == "--version") return "h";
    if (HasWord(kHarmlessLongOptions, start)) continue;
    if (start == "--login") {
      result.uncertain = kStartUpFiles;
      continue;
    }
    if (absl::StartsWith(start, "--")) {
      result.unreadable = ShellOptionProblem(start);
      break;
    }
    for (const char letter : start.substr(1)) {
      std::string problem;
      if (letter == 'c' || letter == 's') {
        modes += letter;
      } else if (letter == 'i' || letter == 'l') {
        result.uncertain = kStartUpFiles;
      } else if (letter != 'o' && letter != 'O') {
        problem = ShellLettersProblem({&letter, 1});
      } else if (next < arguments.size()) {
        problem = ShellOptionProblem(arguments[next++].text);
      }
      if (!problem.empty()) result.unreadable = problem;
    }
  }
  return modes;
}

}  // namespace

std::string ShellOptionProblem(absl::string_view name) {
  if (HasWord(kHarmlessShellOptions, name)) return "";
  return absl::StrCat("the option ", name,
                      " may change how the shell reads commands");
}

std::string ShellLettersProblem(absl::string_view letters) {
  for (const char letter : letters) {
    if (!absl::StrContains(kHarmlessShellLetters, letter)) {
      return ShellOptionProblem(std::string{'-', letter});
    }
  }
  return "";
}

Unwrapped UnwrapShell(std::span<const shell::Value> arguments) {
  Unwrapped result;
  size_t next = 0;
  const std::string modes = ReadShellOptions(arguments, next, result);
  if (modes == "h") return result;
  const shell::Value* operand =
      next < arguments.size() ? &arguments[next] : nullptr;
  const bool text = absl::StrContains(modes, 'c');
  if (text && operand != nullptr) result.text = *operand;
  // A script's file is to the shell what it is to any other interpreter.
  if (absl::StrContains(modes, 's') ||
      (!text &&
       (operand == nullptr || absl::StartsWith(operand->text, "/dev/") ||
        absl::StartsWith(operand->text, "/proc/")))) {
    result.uncertain = "the shell reads commands from its input";
  } else if (operand != nullptr && operand->dynamic) {
    result.uncertain = kUncertainArguments;
  }
  return result;
}

}  // namespace bailiff::planner
