#ifndef BAILIFF_AUTHORING_RULE_INDEX_H_
#define BAILIFF_AUTHORING_RULE_INDEX_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "policy/rules/rule_set.h"

namespace bailiff::authoring {

// Finds the rules that match all that a given rule does.
class RuleIndex {
 public:
  // The layers must outlive this.
  explicit RuleIndex(std::span<const RuleSet* const> layers);

  // Comparing every rule for a program with every other is quadratic, so past
  // a limit on all the calls together this is ResourceExhausted.
  absl::StatusOr<std::vector<const CompiledRule*>> Covering(
      const v1::Rule& rule);

 private:
  absl::flat_hash_map<absl::string_view, std::vector<const CompiledRule*>>
      by_name_;
  std::vector<const CompiledRule*> with_globs_;
  int64_t comparisons_ = 0;
};

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_RULE_INDEX_H_
