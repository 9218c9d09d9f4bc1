#ifndef BAILIFF_AGENTS_SETUP_CODEX_CONFIG_H_
#define BAILIFF_AGENTS_SETUP_CODEX_CONFIG_H_

// Codex skips a hook, without a word, until its config.toml says that the user
// trusts it. These read and change that file line by line.

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::agents {

// `key` is Codex's name for a hook: its file, event and position.
absl::StatusOr<std::string> WithTrust(std::string config, absl::string_view key,
                                      absl::string_view digest);

// Without the tables that trust this digest.
std::string WithoutTrust(std::string config, absl::string_view digest);

// Whether it turns off that hook, or all of them.
bool TurnsHookOff(absl::string_view config, absl::string_view key);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_SETUP_CODEX_CONFIG_H_
