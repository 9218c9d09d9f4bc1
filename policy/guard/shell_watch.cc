#include "policy/guard/shell_watch.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "base/path.h"

namespace bailiff {
namespace {

// How much of `ExecAttempt::caller_argv` there is at most.
constexpr size_t kCallerArgvBytes = 4096;

// A function can be called `source` too, but no rule allows that.
bool RunsUnreadText(const v1::Step& step) {
  if (step.reason() == v1::UNREADABLE_COMMAND) return true;
  return step.kind() == v1::Step::BUILTIN && !step.words().empty() &&
         (step.words(0).text() == "source" || step.words(0).text() == ".") &&
         (!step.rule().empty() || step.verdict() == v1::ASK);
}

}  // namespace

ShellWatch::ShellWatch(const Scope& scope, const v1::Plan& plan)
    : rules_(scope.environment),
      enabled_(scope.policy.settings().default_verdict() != v1::ALLOW) {
  for (const v1::Step& step : plan.steps()) {
    if (RunsUnreadText(step)) enabled_ = false;
    if (step.kind() == v1::Step::ASSIGNMENT && step.verdict() == v1::ASK &&
        !step.words().empty()) {
      approved_names_.insert(step.words(0).text());
    }
  }
}

void ShellWatch::WatchShell(const ExecAttempt& attempt) {
  if (!enabled_) return;
  std::string argv;
  for (const std::string& word : attempt.argv) {
    argv.append(word, 0, kCallerArgvBytes).push_back('\0');
  }
  shells_.insert(argv.substr(0, kCallerArgvBytes));
  given_.insert(attempt.environment.begin(), attempt.environment.end());
}

void ShellWatch::WatchEnv(const ExecAttempt& attempt) {
  if (!enabled_) return;
  env_processes_.insert(attempt.pid);
  given_.insert(attempt.environment.begin(), attempt.environment.end());
}

std::optional<v1::Refusal> ShellWatch::Check(const ExecAttempt& attempt) const {
  const bool by_env =
      BaseName(attempt.caller) == "env" && env_processes_.contains(attempt.pid);
  if (!by_env && !shells_.contains(attempt.caller_argv)) return std::nullopt;
  for (const std::string& entry : attempt.environment) {
    if (given_.contains(entry)) continue;
    const std::pair<absl::string_view, absl::string_view> variable =
        absl::StrSplit(entry, absl::MaxSplits('=', 1));
    // Whatever another PATH leads to is judged as the file that it is.
    if (variable.first == "PATH" || approved_names_.contains(variable.first))
      continue;
    if (auto refusal =
            rules_.JudgeAssignment(variable.first, variable.second)) {
      return refusal;
    }
  }
  return std::nullopt;
}

}  // namespace bailiff
