#include "authoring/learn/learn.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/notification.h"
#include "authoring/command.h"
#include "authoring/learn/needs.h"
#include "authoring/learn/paths.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "runner/engine/engine.h"
#include "runner/workspace/prepare.h"

namespace bailiff {
namespace {

using authoring::Command;
using authoring::Comment;

constexpr absl::Duration kListenerInterval = absl::Milliseconds(50);

// Whether only the lack of a rule makes the policy ask. A ceiling's ruling and
// an ASK rule's have no line to suggest.
bool LacksOnlyARule(const v1::Refusal& refusal) {
  return refusal.reason() == v1::NO_MATCHING_RULE &&
         absl::StartsWith(refusal.suggestion(), "rule { verdict: ALLOW");
}

v1::RunResult Unlearnable(const v1::Step& step) {
  v1::RunResult result;
  result.set_outcome(v1::RunResult::REFUSED);
  result.set_reason(step.reason());
  result.set_message(absl::StrCat("no rule that could be learned would allow ",
                                  step.text(), ": ", step.message()));
  return result;
}

// The refusal, if ALLOW rules alone would not make this plan's ASK go away.
absl::StatusOr<std::optional<v1::RunResult>> CheckLearnable(
    const Scope& scope, const v1::RunRequest& request, const v1::Plan& plan,
    bool guarded) {
  if (plan.verdict() != v1::ASK) return std::nullopt;
  v1::Policy settings = scope.policy.settings();
  absl::flat_hash_set<std::string> added;
  for (const v1::Step& step : plan.steps()) {
    if (step.verdict() != v1::ASK) continue;
    const std::optional<Command> command = Command::OfStep(scope, step);
    std::optional<v1::Rule> rule;
    if (command) rule = command->ProgramRule();
    if (!rule || command->JudgedBy(scope.policy.rules()).suggestion.empty()) {
      return Unlearnable(step);
    }
    if (added.insert(rule->SerializeAsString()).second) {
      *settings.add_rule() = *std::move(rule);
    }
  }
  // A step shows only its first fault, so those behind it take another plan.
  ASSIGN_OR_RETURN(const Policy ruled, Policy::FromProto(settings));
  ASSIGN_OR_RETURN(const auto trial,
                   Scope::Create(ruled, scope.host, scope.files.workspace()));
  ASSIGN_OR_RETURN(const PlannedRun run,
                   PlanRequest(*trial, request, {.guarded = guarded}));
  for (const v1::Step& step : run.plan.steps()) {
    if (step.verdict() != v1::ALLOW) return Unlearnable(step);
  }
  return std::nullopt;
}

bool HasExecGuard(const v1::Guarantees& guarantees) {
  return std::ranges::count(guarantees.in_force(), v1::EXEC_GUARD) > 0;
}

// Stands in for the person whom an ASK would go to. Its callers may outlive the
// run, so they share it.
class Recorder {
 public:
  explicit Recorder(bool online) : online_(online) {}

  void Start(std::shared_ptr<const Scope> scope, const v1::Plan& plan) {
    const std::lock_guard lock(mutex_);
    needs_.emplace(std::move(scope), plan);
  }

  bool Approve(const v1::ApprovalRequest& question) {
    const std::lock_guard lock(mutex_);
    if (!needs_) return false;
    if (question.has_plan()) return true;
    const v1::Violation& attempt = question.attempt();
    if (attempt.kind() == v1::Violation::PROGRAM) {
      return LacksOnlyARule(attempt.refusal()) && needs_->AddProgram(attempt);
    }
    // A yes holds for every port of the host, and no later one is asked about.
    // What starts on HTTPS stays there.
    const std::string& host = attempt.subject();
    return online_ && attempt.kind() == v1::Violation::NETWORK &&
           needs_->AddHost(
               host.ends_with(":443") ? host : host.substr(0, host.rfind(':')));
  }

  void AddListeners(const RunNetwork& network) {
    const auto listening = network.Listening();
    if (!listening.ok()) return;
    const std::lock_guard lock(mutex_);
    for (const v1::PortMapping& port : *listening) {
      if (port.host() == 0) needs_->AddListener(port.inside());
    }
  }

  learning::Needs Finish() {
    const std::lock_guard lock(mutex_);
    return *std::exchange(needs_, std::nullopt);
  }

 private:
  const bool online_;
  std::mutex mutex_;
  std::optional<learning::Needs> needs_;
};

class Lesson {
 public:
  Lesson(const Policy& base, const v1::RunRequest& request,
         const LearnOptions& options)
      : base_(base),
        request_(request),
        options_(options),
        recorder_(std::make_shared<Recorder>(options.online)) {
    asking_.set_default_verdict(
        std::min(v1::ASK, base.settings().default_verdict()));
  }

  absl::StatusOr<Learned> Run() {
    RETURN_IF_ERROR(PrepareWorkspace(base_, options_.host, options_.workspace));
    // The first plan shows what the machine gives, and which variables it
    // takes.
    RETURN_IF_ERROR(Plan());
    const v1::Guarantees machine = engine_->SystemInfo().guarantees();
    if (machine.level() == v1::FULL &&
        !base_.settings().network().share_host_network()) {
      asking_.mutable_network()->set_unlisted_host(v1::ASK);
    }
    for (const v1::Step& step : run_.plan.steps()) {
      if (const auto name = authoring::RefusedVariable(step)) {
        authoring::AddOnce(*asking_.mutable_env()->mutable_allow_set(), *name);
      }
    }
    RETURN_IF_ERROR(Plan());
    ASSIGN_OR_RETURN(
        std::optional<v1::RunResult> refused,
        CheckLearnable(*scope_, request_, run_.plan, HasExecGuard(machine)));
    if (refused) return Learned{*std::move(refused)};
    recorder_->Start(scope_, run_.plan);
    refused = engine_->Admit(run_, "Run", options_.stop);
    if (refused) return Learned{*std::move(refused)};
    Learned learned;
    ASSIGN_OR_RETURN(learned.result, Execute());
    if (learned.result.has_exit_code() || learned.result.has_signal()) {
      ASSIGN_OR_RETURN(learned.policy, Write(learned.result));
    }
    return learned;
  }

 private:
  absl::Status Plan() {
    ASSIGN_OR_RETURN(const Policy policy, base_.Narrow(asking_, "learn"));
    ASSIGN_OR_RETURN(scope_,
                     Scope::Create(policy, options_.host, options_.workspace));
    const auto approve = [recorder = recorder_](
                             const v1::ApprovalRequest& question,
                             const std::stop_token&) {
      return recorder->Approve(question);
    };
    ASSIGN_OR_RETURN(engine_, Engine::Create(scope_, {.approve = approve}));
    ASSIGN_OR_RETURN(run_, engine_->Plan(request_, {}));
    return absl::OkStatus();
  }

  absl::StatusOr<v1::RunResult> Execute() {
    absl::Notification ended;
    absl::StatusOr<std::thread> watcher = std::thread();
    Execution execution{.listener = options_.listener,
                        .patient_listener = true,
                        .stop = options_.stop};
    if (request_.has_stdin_bytes()) {
      execution.input = InputBytes{request_.stdin_bytes()};
    } else if (options_.input) {
      execution.input = InputHandle{*options_.input};
    }
    execution.on_started = [&](StartedRun started) {
      watcher = StartThread([&, network = std::move(started.network)] {
        while (!ended.WaitForNotificationWithTimeout(kListenerInterval)) {
          recorder_->AddListeners(*network);
        }
      });
    };
    absl::StatusOr<v1::RunResult> result =
        engine_->Execute(run_, std::move(execution));
    ended.Notify();
    RETURN_IF_ERROR(watcher.status());
    if (watcher->joinable()) watcher->join();
    return result;
  }

  // Moves the hosts that were only recorded out of the result's violations.
  std::vector<std::string> TakeHosts(v1::RunResult& result,
                                     learning::Needs& needs) const {
    std::vector<std::string> hosts;
    auto& all = *result.mutable_violations();
    all.erase(
        std::remove_if(all.begin(), all.end(),
                       [&](const v1::Violation& one) {
                         if (options_.online ||
                             one.kind() != v1::Violation::NETWORK ||
                             one.refusal().reason() != v1::APPROVAL_DECLINED ||
                             !needs.AddHost(one.subject())) {
                           return false;
                         }
                         hosts.push_back(one.subject());
                         return true;
                       }),
        all.end());
    return hosts;
  }

  absl::StatusOr<v1::Policy> Heading(const learning::Needs& needs,
                                     const v1::RunResult& result) const {
    v1::Policy heading;
    heading.set_version(1);
    if (asking_.has_env()) *heading.mutable_env() = asking_.env();
    if (!options_.extends.empty()) {
      heading.add_extends(options_.extends);
      return heading;
    }
    if (result.guarantees().level() != v1::FULL) {
      heading.mutable_sandbox()->set_minimum(result.guarantees().level());
    }
    ASSIGN_OR_RETURN(const Policy bare, Policy::Parse("version: 1"));
    ASSIGN_OR_RETURN(
        const FileAccess plain,
        FileAccess::Create(bare, options_.host, options_.workspace));
    if (needs.ReachesBeyond(plain))
      heading.mutable_files()->set_toolchains(true);
    return heading;
  }

  absl::StatusOr<authoring::Draft> Write(v1::RunResult& result) const {
    learning::Needs needs = recorder_->Finish();
    const std::vector<std::string> hosts = TakeHosts(result, needs);
    const learning::LearnedPaths paths = learning::TakePaths(*scope_, result);
    ASSIGN_OR_RETURN(v1::Policy heading, Heading(needs, result));
    if (paths.grants.ByteSizeLong() > 0)
      heading.mutable_files()->MergeFrom(paths.grants);
    authoring::Draft draft = needs.Write();
    draft.notes.insert(draft.notes.end(), paths.notes.begin(),
                       paths.notes.end());
    draft.text = absl::StrCat(
        Comment(
            "Learned from one run, so it has only what that run did. The "
            "command chose these lines: read them before you rely on them."),
        authoring::SettingsText(heading), "\n", draft.text);
    if (!hosts.empty()) {
      draft.notes.push_back(absl::StrCat(
          "the command asked for ", absl::StrJoin(hosts, ", "),
          ", which the policy allows but this run did not reach; learn with "
          "--online to see what it does next"));
    }
    if (result.outcome() != v1::RunResult::EXITED || result.exit_code() != 0) {
      draft.notes.emplace_back(
          "the command did not succeed, so the policy may lack something");
    }
    if (!HasExecGuard(result.guarantees())) {
      draft.notes.emplace_back(
          "there is no exec guard here, so only the plan's programs were seen");
    }
    if (result.guarantees().level() != v1::FULL) {
      draft.notes.emplace_back("below the FULL level, hosts are not seen");
    }
    for (const std::string& note : draft.notes) draft.text += Comment(note);
    AddWithheld(result, draft.text);
    return draft;
  }

  // Private addresses, system calls, dependencies' scripts and the paths that
  // are left are for a person to decide on.
  static void AddWithheld(const v1::RunResult& result, std::string& text) {
    for (const v1::Violation& one : result.violations()) {
      if (one.routine()) continue;
      absl::StrAppend(&text, Comment("Not granted: " + one.refusal().message()),
                      one.refusal().suggestion().empty()
                          ? ""
                          : Comment(one.refusal().suggestion()));
    }
    for (const std::string& package : result.skipped_install_scripts()) {
      text += Comment("Not granted: the install scripts of " + package);
    }
  }

  const Policy& base_;
  const v1::RunRequest& request_;
  const LearnOptions& options_;
  const std::shared_ptr<Recorder> recorder_;
  // What is laid over the base while it learns.
  v1::Policy asking_;
  std::shared_ptr<const Scope> scope_;
  std::unique_ptr<Engine> engine_;
  PlannedRun run_;
};

}  // namespace

absl::StatusOr<Policy> LearningBase() {
  return Policy::Parse(
      "version: 1 files { toolchains: true } sandbox { minimum: REDUCED }");
}

absl::StatusOr<Learned> Learn(const Policy& base, const v1::RunRequest& request,
                              const LearnOptions& options) {
  return Lesson(base, request, options).Run();
}

}  // namespace bailiff
