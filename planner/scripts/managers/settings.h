#ifndef BAILIFF_PLANNER_SCRIPTS_MANAGERS_SETTINGS_H_
#define BAILIFF_PLANNER_SCRIPTS_MANAGERS_SETTINGS_H_

// What is known of npm's, pnpm's and Yarn's settings.

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::scripts {

// How npm's command line gives a setting its value.
enum class FlagType : uint8_t {
  kUnknown,
  // Takes a following "true" or "false".
  kSwitch,
  // Takes a following "null" as well.
  kNullableSwitch,
  // Takes the next word, unless that looks like a flag.
  kText,
  // Takes the next word.
  kValue,
};

FlagType TypeOfNpmFlag(absl::string_view name);

// The npm setting that `prefix` abbreviates. Empty if none does, or several.
absl::string_view CompleteNpmFlag(absl::string_view prefix);

// As a nested package manager reads a key: in lower case, with hyphens for
// underscores.
std::string AsEnvironmentKey(absl::string_view key);

// Changes what runs in a way that the plan follows.
bool IsModelledSetting(absl::string_view key);

// Known to change what runs, in a way that the plan does not follow. This is
// for npm's flags, where an unknown name is only a variable for the scripts.
bool IsRiskySetting(absl::string_view key);

// The key that a variable such as npm_config_script_shell sets, or nothing.
std::string SettingOfVariable(absl::string_view name);

// Whether this setting or file can get a dependency's install script past the
// exec guard: it loads code into the tool, or moves packages where the guard
// takes them for the project's own.
bool CanRunInstallScripts(absl::string_view key);

// Known to start nothing and to load no code.
bool IsHarmlessSetting(absl::string_view key, absl::string_view value);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_MANAGERS_SETTINGS_H_
