#ifndef BAILIFF_POLICY_RULES_COVER_H_
#define BAILIFF_POLICY_RULES_COVER_H_

// Comparisons of rules by how they are written. A yes is certain. A no may only
// mean that it cannot be told, as with two different patterns.

#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"

namespace bailiff::matching {

inline bool HasGrants(const v1::Rule& rule) {
  return rule.has_network() || rule.has_files();
}

inline bool NamesScripts(const v1::Rule& rule) {
  return !rule.script().empty() || !rule.script_body().empty();
}

// An ASK or DENY rule that names scripts matches no command as a whole. The
// script expander applies it.
inline bool RestrictsScripts(const v1::Rule& rule) {
  return rule.verdict() != v1::ALLOW && NamesScripts(rule);
}

// Whether the glob `wide` matches every name that `narrow` does.
bool GlobCovers(absl::string_view wide, absl::string_view narrow);

// Whether `wide` matches every command and script that `narrow` does.
bool RuleCoversRule(const v1::Rule& wide, const v1::Rule& narrow);

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_COVER_H_
