#ifndef BAILIFF_POLICY_ENVIRONMENT_VARIABLE_NAMES_H_
#define BAILIFF_POLICY_ENVIRONMENT_VARIABLE_NAMES_H_

#include "absl/strings/string_view.h"

namespace bailiff {

// Whether `name` fits `pattern`, in which "*" stands for any text.
bool MatchesNamePattern(absl::string_view pattern, absl::string_view name);

// Whether the name or the value suggests a credential, or a way to reach one.
bool LooksSecret(absl::string_view name, absl::string_view value);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_ENVIRONMENT_VARIABLE_NAMES_H_
