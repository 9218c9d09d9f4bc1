#ifndef BAILIFF_POLICY_PROGRAMS_ENV_SHEBANG_H_
#define BAILIFF_POLICY_PROGRAMS_ENV_SHEBANG_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff {

// The command that `#!/usr/bin/env ARGUMENT` starts, before the script's path
// is added: {"node", "-x"} for "-S A=1 node -x". Empty if the line alone does
// not say, as with "-S ${SHELL}".
std::vector<std::string> EnvShebangCommand(absl::string_view argument);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_ENV_SHEBANG_H_
