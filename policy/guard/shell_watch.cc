#include "policy/guard/shell_watch.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/words/words.h"
#include "policy/glob/glob.h"

namespace bailiff {
namespace {

// How much of `ExecAttempt::caller_argv` there is at most.
constexpr size_t kCallerArgvBytes = 4096;

constexpr absl::string_view kWatchedShells = "sh bash dash rbash";

// With one of these allowed, a package manager may set NODE_OPTIONS.
constexpr absl::string_view kNodeOptionSources[] = {
    "node-options", "nodeOptions", "userconfig",
    "globalconfig", ".pnp.cjs",    ".pnp.js"};

bool AllowsNodeOptions(const v1::PackagePolicy& policy) {
  for (const std::string& pattern : policy.allow_setting()) {
    for (const absl::string_view name : kNodeOptionSources) {
      if (NameMatches(pattern, name)) return true;
    }
  }
  return false;
}

bool IsEnv(const ProgramFile& file) {
  return BaseName(file.path) == "env" || BaseName(file.real_path) == "env";
}

// Whether -c is among a shell's options.
bool IsGivenText(const std::vector<std::string>& argv) {
  for (size_t i = 1; i < argv.size(); ++i) {
    const std::string& word = argv[i];
    if (absl::StartsWith(word, "--")) {
      if (absl::EndsWith(word, "file")) ++i;  // --rcfile and --init-file.
    } else if (!absl::StartsWith(word, "-") && !absl::StartsWith(word, "+")) {
      break;
    } else if (absl::StrContains(word, 'c')) {
      return true;
    } else {
      i += std::ranges::count(word, 'o') + std::ranges::count(word, 'O');
    }
  }
  return false;
}

// A function can be called `source` too, but no rule allows that.
bool RunsUnreadText(const v1::Step& step) {
  if (step.reason() == v1::UNREADABLE_COMMAND) return true;
  return step.kind() == v1::Step::BUILTIN && !step.words().empty() &&
         (step.words(0).text() == "source" || step.words(0).text() == ".") &&
         (!step.rule().empty() || step.verdict() == v1::ASK);
}

}  // namespace

bool SetsVariables(const ProgramFile& file) {
  return IsEnv(file) || HasWord(kWatchedShells, BaseName(file.real_path));
}

ShellWatch::ShellWatch(const Scope& scope, const v1::Plan& plan)
    : rules_(scope.environment),
      enabled_(scope.policy.settings().default_verdict() != v1::ALLOW),
      node_options_allowed_(
          AllowsNodeOptions(scope.policy.settings().packages())) {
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
  shells_.insert(Sha256(argv.substr(0, kCallerArgvBytes)));
  Accept(attempt);
}

void ShellWatch::WatchIfSetter(const ExecAttempt& attempt,
                               const ProgramFile& file) {
  if (!enabled_ || !SetsVariables(file)) return;
  if (IsEnv(file)) {
    env_processes_[attempt.pid] = file.real_path;
    Accept(attempt);
  } else if (IsGivenText(attempt.argv)) {
    WatchShell(attempt);
  }
}

void ShellWatch::Accept(const ExecAttempt& attempt) {
  if (!enabled_) return;
  for (const std::string& entry : attempt.environment) {
    if (CheckEntry(entry)) given_.insert(Sha256(entry));
  }
}

std::optional<v1::Refusal> ShellWatch::Check(const ExecAttempt& attempt) const {
  const auto env = env_processes_.find(attempt.pid);
  const bool by_env =
      env != env_processes_.end() && env->second == attempt.caller;
  if (!by_env && (attempt.caller_argv.empty() ||
                  !shells_.contains(Sha256(attempt.caller_argv)))) {
    return std::nullopt;
  }
  for (const std::string& entry : attempt.environment) {
    if (auto refusal = CheckEntry(entry)) return refusal;
  }
  return std::nullopt;
}

std::optional<v1::Refusal> ShellWatch::CheckScriptShell(
    const ExecAttempt& attempt) const {
  if (!enabled_ || node_options_allowed_) return std::nullopt;
  for (const std::string& entry : attempt.environment) {
    if (!absl::StartsWith(entry, "NODE_OPTIONS=")) continue;
    if (auto refusal = CheckEntry(entry)) return refusal;
  }
  return std::nullopt;
}

std::optional<v1::Refusal> ShellWatch::CheckEntry(
    absl::string_view entry) const {
  const std::pair<absl::string_view, absl::string_view> variable =
      absl::StrSplit(entry, absl::MaxSplits('=', 1));
  // Whatever another PATH leads to is judged as the file that it is.
  if (variable.first == "PATH" || approved_names_.contains(variable.first)) {
    return std::nullopt;
  }
  auto refusal = rules_.JudgeAssignment(variable.first, variable.second);
  if (refusal && given_.contains(Sha256(entry))) return std::nullopt;
  return refusal;
}

}  // namespace bailiff
