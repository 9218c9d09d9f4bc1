#ifndef BAILIFF_RUNNER_REGISTRIES_USER_SETTINGS_H_
#define BAILIFF_RUNNER_REGISTRIES_USER_SETTINGS_H_

#include <string>

#include "absl/status/statusor.h"
#include "bailiff/plan.h"
#include "runner/registries/tool.h"

namespace bailiff::registries {

// Fails if commands could change one of the files: without that file the tool
// would fall back on a registry that the user has turned away from.
absl::StatusOr<UserSettings> GatherSettings(const Scope& scope,
                                            const Tool& tool);

// A file that the settings name. Empty if commands could change it.
std::string ReadUsersFile(const Scope& scope, const std::string& path);

// Whether one of the patterns, which are split at spaces, matches the name.
bool IsAmongVariables(absl::string_view patterns, absl::string_view name);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_USER_SETTINGS_H_
