// The commands in the expression of `find`.

#include <utility>

#include "absl/strings/match.h"
#include "base/words/words.h"
#include "planner/wrappers/wrappers.h"

namespace bailiff::planner {
namespace {

constexpr absl::string_view kFindActions = "-exec -execdir -ok -okdir";
constexpr absl::string_view kFindWithOneValue =
    "-D -amin -anewer -atime -cmin -cnewer -context -ctime -files0-from -fls "
    "-fprint -fprint0 -fstype -gid -group -ilname -iname -inum -ipath -iregex "
    "-iwholename -links -lname -maxdepth -mindepth -mmin -mtime -name -path "
    "-perm -printf -regex -regextype -samefile -size -type -uid -used -user "
    "-wholename -xtype";

size_t ValuesOfPrimary(absl::string_view primary) {
  if (primary == "-fprintf") return 2;
  return HasWord(kFindWithOneValue, primary) ||
                 absl::StartsWith(primary, "-newer")
             ? 1
             : 0;
}

// Reads the command of the action at `next - 1`, and moves past its end.
WrappedCommand ReadFindAction(std::span<const shell::Value> arguments,
                              size_t& next) {
  const absl::string_view action = arguments[next - 1].text;
  WrappedCommand command;
  if (absl::EndsWith(action, "dir")) {
    command.directory = shell::Value::Unknown("{}");
  }
  while (next < arguments.size()) {
    shell::Value word = arguments[next++];
    if (word.Is(";")) break;
    if (word.Is("+") && absl::StartsWith(action, "-exec") &&
        !command.words.empty() && command.words.back().has_placeholder) {
      command.words.back().splits = true;
      break;
    }
    ApplyPlaceholder("{}", word);
    command.words.push_back(word);
  }
  return command;
}

}  // namespace

Unwrapped UnwrapFind(std::span<const shell::Value> arguments) {
  Unwrapped result;
  // An unknown word may begin an action, or end one early. That matters if a
  // later word could end an action.
  bool unknown = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const shell::Value& word = arguments[i];
    const bool open = word.dynamic && (word.MayBeOption() || word.splits);
    if (word.splits || (unknown && (open || word.Is(";") || word.Is("+")))) {
      result.uncertain = kUncertainArguments;
    }
    const bool value = i > 0 && !arguments[i - 1].dynamic &&
                       ValuesOfPrimary(arguments[i - 1].text) > 0 &&
                       (i < 2 || ValuesOfPrimary(arguments[i - 2].text) == 0);
    unknown |= open && !value;
  }
  for (size_t next = 0; next < arguments.size();) {
    const shell::Value& word = arguments[next++];
    if (word.dynamic) continue;
    next += ValuesOfPrimary(word.text);
    if (!HasWord(kFindActions, word.text)) continue;
    WrappedCommand command = ReadFindAction(arguments, next);
    if (!command.words.empty()) result.commands.push_back(std::move(command));
  }
  return result;
}

}  // namespace bailiff::planner
