#ifndef BAILIFF_PLANNER_WALK_BUILTIN_OPTIONS_H_
#define BAILIFF_PLANNER_WALK_BUILTIN_OPTIONS_H_

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "planner/shell/value.h"

namespace bailiff::planner {

// The arguments of a shell's builtin, read as the shell reads them.
struct BuiltinOptions {
  // `with_value` are the letters that take one. With `plus`, a word that begins
  // with + is an option too.
  BuiltinOptions(std::span<const shell::Value> arguments,
                 absl::string_view with_value, bool plus = false);

  bool HasAny(absl::string_view wanted) const {
    return letters.find_first_of(wanted.data(), 0, wanted.size()) !=
           std::string::npos;
  }

  // Those after a -, and those after a +.
  std::string letters;
  std::string plus_letters;
  std::vector<std::pair<char, shell::Value>> values;
  std::span<const shell::Value> operands;
  // A word known only at run time may be a further option.
  bool uncertain = false;
};

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_WALK_BUILTIN_OPTIONS_H_
