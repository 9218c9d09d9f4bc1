#ifndef BAILIFF_POLICY_FILES_GIT_HARMLESS_GIT_H_
#define BAILIFF_POLICY_FILES_GIT_HARMLESS_GIT_H_

#include "policy/files/git/git_config.h"

namespace bailiff {

// Whether the setting is one of those known to start no program and to point
// git at no other settings.
bool IsHarmless(const GitSetting& setting);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_HARMLESS_GIT_H_
