#ifndef BAILIFF_PLANNER_SHELL_BRACES_H_
#define BAILIFF_PLANNER_SHELL_BRACES_H_

// Bash's brace expansion: a{b,c} and {1..3}.

#include <optional>
#include <vector>

#include "planner/shell/syntax.h"
#include "planner/shell/value.h"

namespace bailiff::shell {

// False only if bash is sure to leave the word's braces alone.
bool MayExpandBraces(const Word& word);

// Whether expanding the braces could join text into a new expansion.
bool BracesMayMakeCode(const Word& word);

// The words that `word` becomes. Nothing if they are too many, if it holds an
// expansion, or if its braces are not plainly nested lists and sequences.
std::optional<std::vector<Word>> ExpandBraces(const Word& word,
                                              TextPool& texts);

}  // namespace bailiff::shell

#endif  // BAILIFF_PLANNER_SHELL_BRACES_H_
