#ifndef BAILIFF_POLICY_ENVIRONMENT_VARIABLE_NAMES_H_
#define BAILIFF_POLICY_ENVIRONMENT_VARIABLE_NAMES_H_

#include "absl/strings/string_view.h"

namespace bailiff {

// Whether the name or the value suggests a credential, or a way to reach one.
bool LooksSecret(absl::string_view name, absl::string_view value);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_ENVIRONMENT_VARIABLE_NAMES_H_
