#ifndef BAILIFF_SERVE_DEFAULT_OWNER_H_
#define BAILIFF_SERVE_DEFAULT_OWNER_H_

#include <string>

#include "policy/policy.h"

namespace bailiff::serve {

// A client can read and type into its owner's jobs, so by default it shares
// them only with servers that have the same policy and workspace. `source` is
// the name or the text of a policy that has no file.
std::string DefaultOwner(const Policy& policy, const std::string& source,
                         const std::string& workspace);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_DEFAULT_OWNER_H_
