#ifndef BAILIFF_AUTHORING_CASES_H_
#define BAILIFF_AUTHORING_CASES_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "authoring/junit.h"
#include "bailiff/policy.h"
#include "bailiff/v1/authoring.pb.h"
#include "bailiff/v1/plan.pb.h"
#include "base/host.h"
#include "policy/rules/rule_set.h"

namespace bailiff::authoring {

inline constexpr size_t kMostCaseFileBytes = 4 << 20;

// Tries a policy on files of cases. It plans as a machine with the exec guard
// would, in temporary workspaces, and starts nothing.
class PolicyTester {
 public:
  // The results start with the rules' examples, which held as the policy
  // loaded.
  PolicyTester(Policy policy, Host host);

  // A case that fails is a result. An error is a malformed file or case.
  absl::Status RunFile(absl::string_view bytes, const std::string& name);

  const std::vector<JUnitCase>& results() const { return results_; }
  // The rules that decided no step of any case, the built-in ones aside.
  std::vector<const CompiledRule*> Uncovered() const;

 private:
  absl::StatusOr<v1::Plan> PlanCase(const v1::PolicyCase& one) const;

  Policy policy_;
  Host host_;
  std::vector<JUnitCase> results_;
  // Each rule's name and origin.
  absl::flat_hash_set<std::pair<std::string, std::string>> deciders_;
};

// Checks every case too. An error starts with FILE:LINE:COLUMN.
absl::StatusOr<v1::PolicyCases> ParseCases(absl::string_view bytes,
                                           const std::string& name);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_CASES_H_
