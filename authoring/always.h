#ifndef BAILIFF_AUTHORING_ALWAYS_H_
#define BAILIFF_AUTHORING_ALWAYS_H_

// What answering "always" to an ASK does to a policy file.

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "bailiff/v1/result.pb.h"
#include "policy/scope/scope.h"

namespace bailiff::authoring {

// The rules, or the host, with which exactly this question is not asked again.
// An error says why there are none, as when a ceiling asks.
absl::StatusOr<v1::Policy> StandingApproval(
    const Scope& scope, const v1::ApprovalRequest& question);

// A policy file with that added, and all else as it was written. In text format
// the old bytes are the start of the new.
absl::StatusOr<std::string> WithApproval(absl::string_view file,
                                         const v1::Policy& approval);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_ALWAYS_H_
