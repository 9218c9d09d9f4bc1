#ifndef BAILIFF_POLICY_ENVIRONMENT_TOOL_SETTINGS_H_
#define BAILIFF_POLICY_ENVIRONMENT_TOOL_SETTINGS_H_

// Which of the user's settings for git and npm commands may see.

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "policy/files/git/git_config.h"

namespace bailiff {

// Whether redaction would mask something in the text.
using SecretFinder = bool (*)(const std::string& text);

// The setting as commands may see it, or nothing if they may not. A command
// line that holds a secret becomes one that fails and says why.
std::optional<GitSetting> WithoutCredentials(GitSetting setting,
                                             SecretFinder finds);

// The lines of an .npmrc that name no host or program.
std::string HarmlessNpmSettings(absl::string_view npmrc);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_ENVIRONMENT_TOOL_SETTINGS_H_
