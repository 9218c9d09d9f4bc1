#ifndef BAILIFF_AUTHORING_LINT_LINT_H_
#define BAILIFF_AUTHORING_LINT_LINT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "policy/scope/scope.h"

namespace bailiff::authoring {

inline constexpr absl::string_view kShadowed = "shadowed";
inline constexpr absl::string_view kRunsAnything = "runs-anything";
inline constexpr absl::string_view kWritablePath = "writable-path";
inline constexpr absl::string_view kSecret = "secret";
inline constexpr absl::string_view kBroad = "broad";
inline constexpr absl::string_view kOverruled = "overruled";
inline constexpr absl::string_view kNoEffect = "no-effect";
inline constexpr absl::string_view kFindingKinds[] = {
    kShadowed, kRunsAnything, kWritablePath, kSecret,
    kBroad,    kOverruled,    kNoEffect};

struct LintFinding {
  absl::string_view kind;
  // Such as "policy.txtpb:12".
  std::string origin;
  std::string message;
};

// What is likely to be a mistake, or to give more than its author meant.
absl::StatusOr<std::vector<LintFinding>> Lint(const Scope& scope);

// Its two halves.
absl::Status LintRules(const Policy& policy, std::vector<LintFinding>& found);
absl::Status LintSettings(const Scope& scope, std::vector<LintFinding>& found);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_LINT_LINT_H_
