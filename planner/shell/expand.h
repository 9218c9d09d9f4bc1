#ifndef BAILIFF_PLANNER_SHELL_EXPAND_H_
#define BAILIFF_PLANNER_SHELL_EXPAND_H_

// The expansions that need nothing from run time: braces, tildes and quotes.

#include <vector>

#include "absl/strings/string_view.h"
#include "planner/shell/syntax.h"
#include "planner/shell/value.h"

namespace bailiff::shell {

struct Surroundings {
  Dialect dialect = Dialect::kBash;
  // What a tilde stands for. Empty if that is not known.
  absl::string_view home;
  // Keeps the values that are not in the text as they stand.
  TextPool* texts = nullptr;
};

// Appends the words that `word` becomes as an argument. False if bash's braces
// could assemble an expansion that the text does not show, as in {$,}{x}.
bool ExpandArgument(const Word& word, const Surroundings& surroundings,
                    std::vector<Value>& values);

// The value where nothing is split or globbed, as in an assignment.
Value ExpandScalar(const Word& word, const Surroundings& surroundings);

// Whether the word has a wildcard, a tilde or braces outside quotes.
bool HasActiveText(const Word& word);

}  // namespace bailiff::shell

#endif  // BAILIFF_PLANNER_SHELL_EXPAND_H_
