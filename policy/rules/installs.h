#ifndef BAILIFF_POLICY_RULES_INSTALLS_H_
#define BAILIFF_POLICY_RULES_INSTALLS_H_

// Which commands are installs, by a policy's `packages.install`.

#include <set>
#include <string>

#include "bailiff/v1/packages.pb.h"
#include "bailiff/v1/plan.pb.h"
#include "policy/rules/invocation.h"

namespace bailiff {

// The tools whose registries this command may read. `python -m pip` and the
// like count as the program that they launch.
std::set<std::string> RegistriesFor(const v1::PackagePolicy& policy,
                                    Invocation invocation);

// The same for all the programs of a plan.
std::set<std::string> RegistriesFor(const v1::PackagePolicy& policy,
                                    const v1::Plan& plan);

// For a package that `npx` downloads: those of `npm install`.
std::set<std::string> RegistriesOfNpmFetch(const v1::PackagePolicy& policy);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_RULES_INSTALLS_H_
