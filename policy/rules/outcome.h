#ifndef BAILIFF_POLICY_RULES_OUTCOME_H_
#define BAILIFF_POLICY_RULES_OUTCOME_H_

#include <cstdint>

#include "absl/strings/string_view.h"

namespace bailiff::matching {

// Whether a condition holds. Of several conditions, the least counts.
enum class Fit : uint8_t {
  kNo,
  // It depends on a word that is known only at run time.
  kLater,
  kYes,
};

// What kept a rule from matching. The greater, the nearer the rule came.
enum class Obstacle : uint8_t {
  kNone,
  kPath,
  kSubcommand,
  kUnknownOption,
  kMissingFlag,
  kArgumentList,
  kArgument,
  kDynamicWord,
  kForbiddenFlag,
  kWritableProgram,
};

struct Outcome {
  Fit fit = Fit::kYes;
  Obstacle obstacle = Obstacle::kNone;
  // The argument at fault, where there is one.
  absl::string_view word;
};

inline Outcome Miss(Obstacle obstacle, absl::string_view word = {}) {
  return {Fit::kNo, obstacle, word};
}

inline Outcome DependsOn(absl::string_view dynamic_word) {
  return {Fit::kLater, Obstacle::kDynamicWord, dynamic_word};
}

inline Outcome Both(const Outcome& first, const Outcome& second) {
  return second.fit < first.fit ? second : first;
}

inline Outcome Either(const Outcome& first, const Outcome& second) {
  if (first.fit != second.fit) return second.fit > first.fit ? second : first;
  return second.obstacle > first.obstacle ? second : first;
}

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_OUTCOME_H_
