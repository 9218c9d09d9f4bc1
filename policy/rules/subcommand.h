#ifndef BAILIFF_POLICY_RULES_SUBCOMMAND_H_
#define BAILIFF_POLICY_RULES_SUBCOMMAND_H_

#include <cstddef>
#include <span>

#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "policy/rules/invocation.h"
#include "policy/rules/outcome.h"
#include "policy/rules/program_syntax.h"

namespace bailiff::matching {

// Looks for one rule's subcommands in one command.
class SubcommandSearch {
 public:
  struct Result {
    Outcome outcome;
    // Whether it is certain which words the subcommand is.
    bool located = false;
    // If so, the arguments that follow it.
    std::span<const Argument> rest;
  };

  SubcommandSearch(const v1::Rule& rule, const Invocation& invocation);

  // `wanted` is one or more words, separated by single spaces.
  Result Find(absl::string_view wanted) const;

  // The known options at the start, with their values.
  std::span<const Argument> global_options() const {
    return arguments_.first(start_);
  }

 private:
  // The first position from `at` that is no known option or its value.
  size_t SkipOptions(size_t at, std::span<const absl::string_view> known) const;
  // Whether the program might take `word` for `wanted`.
  bool MayMean(absl::string_view word, absl::string_view wanted) const;
  // For when an unknown option at `at` may or may not take values.
  Outcome GuessPast(size_t at, absl::string_view wanted) const;

  const v1::Rule& rule_;
  std::span<const Argument> arguments_;
  ProgramSyntax syntax_;
  size_t start_;
  // The other names of the word at `start_`.
  absl::string_view synonyms_;
};

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_SUBCOMMAND_H_
