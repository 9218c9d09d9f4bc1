#ifndef BAILIFF_POLICY_RULES_BOUNDS_H_
#define BAILIFF_POLICY_RULES_BOUNDS_H_

#include <optional>

#include "bailiff/v1/policy.pb.h"
#include "policy/rules/invocation.h"
#include "policy/rules/rule_set.h"

namespace bailiff::matching {

// The refusal, if the arguments break one of the bounds.
std::optional<Ruling> CheckBounds(const v1::ArgumentPolicy& bounds,
                                  const Invocation& invocation);

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_BOUNDS_H_
