#ifndef BAILIFF_POLICY_RULES_PROGRAM_SYNTAX_H_
#define BAILIFF_POLICY_RULES_PROGRAM_SYNTAX_H_

// What Bailiff knows of how particular programs find their subcommands.

#include <cstddef>
#include <span>

#include "absl/strings/string_view.h"
#include "policy/rules/invocation.h"

namespace bailiff::matching {

struct ProgramSyntax {
  // What may come before the subcommand. "-C=" takes a value, and "-j*" must
  // have one attached.
  std::span<const absl::string_view> options;
  // Each holds the names of one subcommand, separated by spaces, with the
  // program's own name for it first.
  std::span<const absl::string_view> synonyms;
  // It accepts the start of a subcommand, or one in camel case.
  bool abbreviates = false;
};

// "python" for "python3.12".
absl::string_view WithoutVersion(absl::string_view name);

// Empty for a program that is not in the table.
ProgramSyntax SyntaxOf(const Invocation& invocation);

// How many of `words` the `option` accounts for: 0, 1, or 2 with a value.
size_t OptionLength(absl::string_view option, std::span<const Argument> words);

// The entry of `synonyms` that holds `word`, or else nothing.
absl::string_view SynonymsOf(const ProgramSyntax& syntax,
                             absl::string_view word);

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_PROGRAM_SYNTAX_H_
