#ifndef BAILIFF_PLANNER_SHELL_ARITHMETIC_H_
#define BAILIFF_PLANNER_SHELL_ARITHMETIC_H_

#include <string>
#include <vector>

#include "planner/shell/syntax.h"

namespace bailiff::shell {

// The variables that an arithmetic expression names. They matter because it
// can assign them, and because bash evaluates each one's value as a further
// expression, in which `a[$(command)]` runs the command.
struct ArithmeticUse {
  std::vector<std::string> read;
  std::vector<std::string> assigned;
  bool has_subscript = false;
  // A name is put together at run time, as in `a$n`.
  bool computed_name = false;
  // The text has a `$` or a backquote that only the evaluation expands.
  bool quoted_expansion = false;
};

// Looks at the text alone. The word's expansions are the caller's to judge.
ArithmeticUse ScanArithmetic(const Word& expression);

}  // namespace bailiff::shell

#endif  // BAILIFF_PLANNER_SHELL_ARITHMETIC_H_
