#ifndef BAILIFF_POLICY_GUARD_SHELL_WATCH_H_
#define BAILIFF_POLICY_GUARD_SHELL_WATCH_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/plan.pb.h"
#include "base/exec_attempt.h"
#include "policy/programs/program_file.h"
#include "policy/scope/scope.h"

namespace bailiff {

// Whether the program's arguments can name variables for what it starts: `env`
// and the shells.
bool SetsVariables(const ProgramFile& file);

// A shell can set a variable in ways that no reading shows, as with
// `$verb LD_PRELOAD=x`. So what `sh -c` or `env` passes to a program is
// compared with what it was given. Other programs set what they like: a rule
// that allows one trusts it that far.
class ShellWatch {
 public:
  ShellWatch(const Scope& scope, const v1::Plan& plan);

  // `attempt` starts a shell on planned text.
  void WatchShell(const ExecAttempt& attempt);
  // Watches the program, if it is `env` or a shell that is given text.
  void WatchIfSetter(const ExecAttempt& attempt, const ProgramFile& file);
  // Whatever `attempt` starts with may be passed on.
  void Accept(const ExecAttempt& attempt);

  // Why the environment is refused, if the caller is watched.
  std::optional<v1::Refusal> Check(const ExecAttempt& attempt) const;
  // The same for the shell of a planned script. Its package manager may have
  // read `node-options` from a file that the planner cannot see.
  std::optional<v1::Refusal> CheckScriptShell(const ExecAttempt& attempt) const;

 private:
  std::optional<v1::Refusal> CheckEntry(absl::string_view entry) const;

  const EnvironmentRules& rules_;
  // False if the policy or the host accepted text that nobody has read.
  bool enabled_;
  const bool node_options_allowed_;
  absl::flat_hash_set<absl::string_view> approved_names_;
  // A digest of each watched shell's argv, which its subshells share.
  absl::flat_hash_set<std::string> shells_;
  // The file of each process that became `env`.
  absl::flat_hash_map<int64_t, std::string> env_processes_;
  // A digest of each refusable "NAME=value" that one of them started with.
  absl::flat_hash_set<std::string> given_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GUARD_SHELL_WATCH_H_
