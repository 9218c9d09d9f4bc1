#ifndef BAILIFF_POLICY_GUARD_SHELL_WATCH_H_
#define BAILIFF_POLICY_GUARD_SHELL_WATCH_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "base/exec_attempt.h"
#include "policy/scope/scope.h"
#include "proto/plan.pb.h"

namespace bailiff {

// A shell can set a variable in ways that no reading shows, as with
// `$verb LD_PRELOAD=x`. So what a planned shell passes to a program is compared
// with what it was given. Other programs set what they like: a rule that allows
// one trusts it that far.
class ShellWatch {
 public:
  ShellWatch(const Scope& scope, const v1::Plan& plan);

  // `attempt` starts a shell on planned text.
  void WatchShell(const ExecAttempt& attempt);
  // `attempt` starts a planned `env` that has words known only at run time.
  void WatchEnv(const ExecAttempt& attempt);

  // Why the environment is refused, if the caller is watched.
  std::optional<v1::Refusal> Check(const ExecAttempt& attempt) const;

 private:
  const EnvironmentRules& rules_;
  // False if the policy or the host accepted text that nobody has read.
  bool enabled_;
  absl::flat_hash_set<absl::string_view> approved_names_;
  // Each watched shell's argv, which its subshells share.
  absl::flat_hash_set<std::string> shells_;
  absl::flat_hash_set<int64_t> env_processes_;
  // Each "NAME=value" that one of them started with.
  absl::flat_hash_set<std::string> given_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GUARD_SHELL_WATCH_H_
