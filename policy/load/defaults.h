#ifndef BAILIFF_POLICY_LOAD_DEFAULTS_H_
#define BAILIFF_POLICY_LOAD_DEFAULTS_H_

#include "bailiff/v1/policy.pb.h"

namespace bailiff::loading {

// Sets `default_verdict`, the sandbox's levels, and every field of `limits` and
// `jobs`, where they are unset.
void FillDefaults(v1::Policy& settings);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_DEFAULTS_H_
