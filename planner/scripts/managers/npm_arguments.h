#ifndef BAILIFF_PLANNER_SCRIPTS_MANAGERS_NPM_ARGUMENTS_H_
#define BAILIFF_PLANNER_SCRIPTS_MANAGERS_NPM_ARGUMENTS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "policy/rules/rule_set.h"

namespace bailiff::scripts {

struct Flag {
  // In full, without dashes or "no-".
  std::string name;
  // "true" or "false" for a switch.
  Argument value;
};

// A package manager's command line. It points into the arguments.
struct CommandLine {
  // The last one of that name, or null.
  const Flag* Find(absl::string_view name) const;
  bool IsOn(absl::string_view name) const;

  std::vector<Flag> flags;
  std::vector<Argument> words;
  // A word known only at run time stands where it could be a flag.
  bool may_have_more_flags = false;
  // A flag of which it is unclear whether it takes the next word.
  std::string unclear_flag;
};

CommandLine ParseNpmArguments(std::span<const Argument> arguments);

// The arguments of the `npm` that `npx` becomes.
std::vector<Argument> NpxAsNpm(std::span<const Argument> arguments);

// The command that an alias or a prefix stands for. Empty if there is none.
std::string ResolveNpmCommand(absl::string_view word);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_MANAGERS_NPM_ARGUMENTS_H_
