#ifndef BAILIFF_RUNNER_WORKSPACE_GIT_CREDENTIALS_H_
#define BAILIFF_RUNNER_WORKSPACE_GIT_CREDENTIALS_H_

#include <optional>

#include "policy/files/git/git_config.h"

namespace bailiff::workspace {

// The setting as commands may see it, or nothing if they may not. A command
// line that holds a secret becomes one that fails and says why.
std::optional<GitSetting> WithoutCredentials(GitSetting setting);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_GIT_CREDENTIALS_H_
