#ifndef BAILIFF_RUNNER_ENGINE_MENDS_H_
#define BAILIFF_RUNNER_ENGINE_MENDS_H_

// A refusal offers a line without knowing the rest of the policy. These drop a
// line that a ceiling would cut back, and mark one that has to replace another.

#include "bailiff/policy.h"
#include "bailiff/v1/plan.pb.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff {

void FitMends(const Policy& policy, v1::Refusal& refusal);
// Those of its violations and its notes.
void FitMends(const Policy& policy, v1::RunResult& result);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_MENDS_H_
