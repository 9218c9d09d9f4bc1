#ifndef BAILIFF_POLICY_ENVIRONMENT_ENVIRONMENT_RULES_H_
#define BAILIFF_POLICY_ENVIRONMENT_ENVIRONMENT_RULES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/policy.h"
#include "bailiff/v1/plan.pb.h"
#include "bailiff/v1/request.pb.h"
#include "base/host.h"

namespace bailiff {

// Which variables a command gets, and which it may set. Immutable.
class EnvironmentRules {
 public:
  // `path` is the commands' PATH, and `needed` is what their toolchains need.
  // `extensions` are their PATHEXT on Windows.
  EnvironmentRules(const Policy& policy, const Host& host,
                   const std::vector<std::string>& path,
                   const Variables& needed,
                   const std::vector<std::string>& extensions = {});

  // Why a request or a command may not set this variable, if it may not.
  // `value` is empty when it is known only at run time.
  std::optional<v1::Refusal> JudgeAssignment(
      absl::string_view name, std::optional<absl::string_view> value) const;

  // Why it may not remove this one, if it may not.
  std::optional<v1::Refusal> JudgeRemoval(absl::string_view name) const;

  // The environment of a request whose additions and removals have been judged.
  Variables Build(const v1::RunRequest& request, bool terminal) const;

  // The name as the environment has it: on Windows, in upper case.
  std::string Key(absl::string_view name) const;

 private:
  bool HostVariablePasses(absl::string_view name,
                          absl::string_view value) const;
  // These two take a key.
  std::optional<absl::string_view> Effect(
      absl::string_view name, std::optional<absl::string_view> value) const;
  bool MaySet(absl::string_view name) const;

  Policy policy_;
  const Platform* platform_;
  // What every command gets, and what it gets besides by default with and
  // without a terminal.
  Variables common_;
  Variables with_terminal_;
  Variables without_terminal_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_ENVIRONMENT_ENVIRONMENT_RULES_H_
