#ifndef BAILIFF_POLICY_SCOPE_SCOPE_H_
#define BAILIFF_POLICY_SCOPE_SCOPE_H_

// A `Scope`, with the parts that its public header only names.

#include "bailiff/plan.h"
#include "base/host.h"
#include "policy/environment/environment_rules.h"
#include "policy/files/file_access.h"
#include "policy/programs/program_finder.h"
#include "policy/scope/launch.pb.h"

namespace bailiff {

// Under another policy, but with the same private folders.
absl::StatusOr<std::shared_ptr<const Scope>> WidenScope(const Scope& scope,
                                                        const Policy& wider);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_SCOPE_SCOPE_H_
