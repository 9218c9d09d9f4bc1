#ifndef BAILIFF_POLICY_RULES_COVER_H_
#define BAILIFF_POLICY_RULES_COVER_H_

// Comparisons of rules by how they are written. A yes is certain. A no may only
// mean that it cannot be told, as with two different patterns.

#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"

namespace bailiff::matching {

// Whether the glob `wide` matches every name that `narrow` does.
bool GlobCovers(absl::string_view wide, absl::string_view narrow);

// Whether `wide` matches every command and script that `narrow` does.
bool RuleCoversRule(const v1::Rule& wide, const v1::Rule& narrow);

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_COVER_H_
