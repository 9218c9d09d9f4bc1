#ifndef BAILIFF_PLANNER_WRAPPERS_WRAPPERS_H_
#define BAILIFF_PLANNER_WRAPPERS_WRAPPERS_H_

// Finds the commands in the arguments of programs that start others.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "base/platform.h"
#include "planner/shell/value.h"

namespace bailiff::planner {

struct WrappedCommand {
  std::vector<shell::Value> words;
  // Where it starts, if not where the wrapper does.
  std::optional<shell::Value> directory;
};

struct Unwrapped {
  std::vector<WrappedCommand> commands;
  // For a shell: the text that it is given.
  std::optional<shell::Value> text;

  // What the wrapper does to the environment. Assignments are NAME=value.
  std::vector<shell::Value> assignments;
  std::vector<absl::string_view> removals;
  bool clears_environment = false;

  // Why the arguments cannot be read, if they cannot.
  std::string unreadable;
  // Why it may start more than this shows, if it may.
  absl::string_view uncertain;
};

inline constexpr absl::string_view kUncertainArguments =
    "an argument known only at run time may change what it starts";

// Nothing if `program` is no wrapper. `arguments` are without argv[0].
std::optional<Unwrapped> Unwrap(absl::string_view program,
                                std::span<const shell::Value> arguments,
                                const v1::Policy& policy,
                                shell::TextPool& texts,
                                const Platform& platform);

Unwrapped UnwrapFind(std::span<const shell::Value> arguments);
Unwrapped UnwrapShell(std::span<const shell::Value> arguments);

// Why a shell that is given this option with -o or -O, or by `set` or `shopt`,
// no longer reads text as the planner does. Empty if it still does.
std::string ShellOptionProblem(absl::string_view name);
// The same for a cluster of letters, without its - or +.
std::string ShellLettersProblem(absl::string_view letters);

// Makes `word` dynamic if it holds `placeholder`.
void ApplyPlaceholder(absl::string_view placeholder, shell::Value& word);

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_WRAPPERS_WRAPPERS_H_
