#ifndef BAILIFF_POLICY_FILES_DEFAULTS_HOME_RULES_H_
#define BAILIFF_POLICY_FILES_DEFAULTS_HOME_RULES_H_

#include <string>
#include <vector>

#include "base/host.h"
#include "policy/files/name_rules.h"
#include "policy/files/path_grant.h"

namespace bailiff {

// Hides the credentials, and protects the start-up files, that a grant would
// take in by accident: a workspace that is the home, say, or `read: "~"`. A
// grant that names one of them opens it. `home` is a real path.
void AddHomeRules(const std::vector<PathGrant>& grants, const Host& host,
                  const std::string& home, const std::string& workspace,
                  NameRules& names);

// For a workspace that is the home: hides its dot-names, unless they are known
// to be harmless.
void HideUnknownDotNames(const std::string& home, NameRules& names);

// The folder of credentials that the workspace lies in, or "". One that the
// policy names does not count.
std::string CredentialsAround(const std::string& workspace,
                              const std::string& home, const NameRules& names);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_DEFAULTS_HOME_RULES_H_
