#ifndef BAILIFF_SERVICES_RESIDENTS_GRANTS_H_
#define BAILIFF_SERVICES_RESIDENTS_GRANTS_H_

// What a resident can be given on top of its policy.

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/plan.h"
#include "services/residents/wire.pb.h"

namespace bailiff::residents {

// Each part as the line of a policy that would give it.
std::vector<std::string> LinesOf(const WidenCall& call);

// The scope with that much more, unless a ceiling withholds it or it would have
// no effect. `origin` stands for the grant in messages.
absl::StatusOr<std::shared_ptr<const Scope>> ScopeWith(
    const Scope& scope, const WidenCall& call, const v1::Guarantees& guarantees,
    const std::string& origin);

// What the mends of a result's violations would grant.
v1::ResidentGrant GrantToMend(const v1::RunResult& result);

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_GRANTS_H_
