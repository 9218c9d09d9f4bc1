#ifndef BAILIFF_PLANNER_REQUEST_CHECKS_H_
#define BAILIFF_PLANNER_REQUEST_CHECKS_H_

// The parts of a request that are not its command.

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "bailiff/plan.h"
#include "planner/plan_builder.h"
#include "policy/scope/scope.h"

namespace bailiff::planner {

// Fails for a request that is malformed under any policy.
absl::Status ValidateRequest(const v1::RunRequest& request,
                             const PlanOptions& options);

// Fails if two of the request's variables are one to Windows.
absl::Status CheckNamesDiffer(const v1::RunRequest& request,
                              const EnvironmentRules& rules);

// The limits for the run. Refuses each that is above the policy's maximum.
v1::Limits JudgeLimits(const v1::Limits& asked, const PlanOptions& options,
                       PlanBuilder& plan);

// The real path of the working directory, or nothing if it was refused.
absl::StatusOr<std::optional<std::string>> JudgeWorkingDirectory(
    const std::string& asked, PlanBuilder& plan);

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_REQUEST_CHECKS_H_
