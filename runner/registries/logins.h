#ifndef BAILIFF_RUNNER_REGISTRIES_LOGINS_H_
#define BAILIFF_RUNNER_REGISTRIES_LOGINS_H_

#include "absl/status/status.h"
#include "runner/registries/tool.h"

namespace bailiff::registries {

// Leaves secrets only in each registry's `user`, `password` and `token`, where
// those of URLs and of the "netrc" file join them. A registry that is no http
// or https URL is dropped. Fails if commands would still be shown a secret.
absl::Status TakeLoginsOut(const UserSettings& settings,
                           internal::Findings& findings);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_LOGINS_H_
