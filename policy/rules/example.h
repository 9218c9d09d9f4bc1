#ifndef BAILIFF_POLICY_RULES_EXAMPLE_H_
#define BAILIFF_POLICY_RULES_EXAMPLE_H_

// The commands in a rule's `matches` and `rejects`.

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "policy/rules/matcher.h"

namespace bailiff::matching {

// Where a command is taken to run when it is only an example.
inline constexpr absl::string_view kExampleWorkspace = "/workspace";

// Splits at white space, honouring a shell's quotes and backslashes.
absl::StatusOr<std::vector<std::string>> SplitExample(absl::string_view text);

// Tries examples on one valid rule, which must outlive this.
class ExampleChecker {
 public:
  explicit ExampleChecker(const v1::Rule& rule) : rule_(rule) {
    matcher_.Bind(rule);
  }

  // The error quotes the example and says why it fails.
  absl::Status Check(absl::string_view example, bool must_match) const;

 private:
  const v1::Rule& rule_;
  Matcher matcher_;
};

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_EXAMPLE_H_
