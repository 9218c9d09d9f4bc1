#ifndef BAILIFF_POLICY_ENVIRONMENT_CODE_VARIABLES_H_
#define BAILIFF_POLICY_ENVIRONMENT_CODE_VARIABLES_H_

#include <optional>

#include "absl/strings/string_view.h"

namespace bailiff {

// If giving the variable this value could change which code runs: how, as words
// that follow "it". `value` is empty when it could be anything.
std::optional<absl::string_view> EffectOnCode(
    absl::string_view name, std::optional<absl::string_view> value);

// Whether the variable has that effect only if it is exported. False for those
// that a shell obeys, and for those whose names are no script's by chance.
bool IsOnlyForPrograms(absl::string_view name);

// As `EffectOnCode`, for what only Windows has. `name` is in upper case.
std::optional<absl::string_view> EffectOnWindowsCode(absl::string_view name);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_ENVIRONMENT_CODE_VARIABLES_H_
