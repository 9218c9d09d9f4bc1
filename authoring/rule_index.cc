#include "authoring/rule_index.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "policy/glob/glob.h"
#include "policy/rules/cover.h"

namespace bailiff::authoring {
namespace {

constexpr int64_t kMostComparisons = 10'000'000;

}  // namespace

RuleIndex::RuleIndex(std::span<const RuleSet* const> layers) {
  for (const RuleSet* layer : layers) {
    for (const CompiledRule& rule : layer->all()) {
      const auto& programs = rule.settings->program();
      if (std::ranges::any_of(programs, IsGlob)) {
        with_globs_.push_back(&rule);
        continue;
      }
      for (const std::string& name : programs) by_name_[name].push_back(&rule);
    }
  }
}

absl::StatusOr<std::vector<const CompiledRule*>> RuleIndex::Covering(
    const v1::Rule& rule) {
  std::vector<const CompiledRule*> found = with_globs_;
  if (const auto named = by_name_.find(rule.program(0));
      named != by_name_.end()) {
    found.insert(found.end(), named->second.begin(), named->second.end());
  }
  for (const CompiledRule* other : found) {
    comparisons_ +=
        1 + int64_t{rule.program_size()} * other->settings->program_size() / 64;
  }
  if (comparisons_ > kMostComparisons) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "so many rules name the same programs that comparing them passes the "
        "limit of ",
        kMostComparisons, " steps"));
  }
  std::erase_if(found, [&](const CompiledRule* other) {
    return !matching::RuleCoversRule(*other->settings, rule);
  });
  return found;
}

}  // namespace bailiff::authoring
