#ifndef BAILIFF_RUNNER_REGISTRIES_MEMORY_H_
#define BAILIFF_RUNNER_REGISTRIES_MEMORY_H_

// Asking takes from a fifth of a second to many, so the last findings for each
// tool are kept for a week, and used while its settings are the same. No secret
// is stored, but only where in those settings it stands.

#include <optional>
#include <string>

#include "runner/registries/tool.h"

namespace bailiff::registries {

std::optional<internal::Findings> Recall(const std::string& state_folder,
                                         const Tool& tool,
                                         const UserSettings& settings);

// Does nothing if it cannot, as when the tool has decoded a secret.
void Remember(const std::string& state_folder, const Tool& tool,
              const UserSettings& settings, internal::Findings findings);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_MEMORY_H_
