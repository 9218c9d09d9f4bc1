#include "runner/engine/launching.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "planner/scripts/install_scripts.h"
#include "policy/files/file_view.h"
#include "policy/guard/exec_judge.h"
#include "policy/network/credentials.h"
#include "policy/network/network_settings.h"
#include "runner/contract/contract.h"
#include "runner/engine/admission.h"
#include "runner/engine/installs.h"
#include "runner/engine/keeping.h"
#include "runner/engine/network_callbacks.h"
#include "runner/engine/supervision.h"
#include "runner/ports/network_hint.h"
#include "runner/signing/signer.h"

namespace bailiff {
namespace {

// A contract forbids secrets, so a run with one shows none either.
Redactor RedactorForLaunch(const v1::RedactionPolicy& policy,
                           const internal::Launch& launch, bool contract) {
  if (!contract && !Redactor::IsWanted(policy)) return {};
  return {contract ? Redactor::Strictest(policy) : policy,
          VariablesOf(launch.environment())};
}

// An overlay that cannot be mounted fails with little more than EINVAL.
absl::Status ExplainStagingFailure(const absl::Status& failure) {
  if (!absl::StrContains(failure.message(), "overlay")) return failure;
  return absl::FailedPreconditionError(absl::StrCat(
      failure.message(),
      ". A staged run needs overlayfs in user namespaces (Linux 5.11), no "
      "mount beneath a writable folder, and $XDG_STATE_HOME on a local file "
      "system that is no overlay itself"));
}

class Launching {
 public:
  Launching(const RunMeans& means, const PlannedRun& run, Execution execution)
      : means_(means),
        plan_(run.plan),
        launch_(*run.launch),
        execution_(std::move(execution)),
        deadline_(LaunchDeadline()),
        network_settings_(
            MergeNetworkGrants(means.scope.policy.settings().network(), plan_)),
        judge_(means.scope, kPackageManagers, plan_, launch_),
        redactor_(RedactorForLaunch(means.scope.policy.settings().redact(),
                                    launch_,
                                    execution_.output_judge != nullptr)) {}

  absl::StatusOr<v1::RunResult> Run() {
    absl::StatusOr<v1::RunResult> result = Launch();
    if (!result.ok()) return redactor_.MaskStatus(result.status());
    Conclude(*result);
    return result;
  }

 private:
  absl::Time LaunchDeadline() const {
    return SteadyNow() +
           LimitInMilliseconds(plan_.limits().launch_timeout_ms());
  }

  void Conclude(v1::RunResult& result) {
    if (execution_.output_judge != nullptr && !reported_ &&
        result.outcome() == v1::RunResult::EXITED) {
      execution_.output_judge->Judge(redactor_, result);
    }
    if (program_started_ && !network_settings_.share_host_network() &&
        ports::LackedNetwork(hints_.Complaints(result), result)) {
      AdviseOnInstalls(means_.scope.policy, plan_, result);
    }
    if (redactor_.active()) MaskAllButOutput(result);
    if (stage_ != nullptr && program_started_) FinishStage(result);
    means_.conclude(result);
  }

  // While processes linger.
  void Report(v1::RunResult result) {
    Describe(result);
    if (changes_) changes_->Report(result, !reported_);
    if (recorder_) AwaitRest(*recorder_, *ready_.sandbox);
    SealCheckpoint(result);
    for (v1::Violation& refused : network_->TakeViolations()) {
      *result.add_violations() = std::move(refused);
    }
    Conclude(result);
    reported_ = true;
    hints_ = {};
    execution_.resident->report(std::move(result));
  }

  absl::StatusOr<v1::RunResult> Launch() {
    if (!WorkspaceIsUnchanged()) {
      return NotStarted(
          {v1::RunResult::REFUSED, v1::PIN_MISMATCH,
           absl::StrCat("the workspace ", means_.scope.files.workspace(),
                        " is no longer the folder that it was")},
          plan_);
    }
    if (const absl::Status reserved = ReservePorts(); !reserved.ok()) {
      if (!absl::IsAlreadyExists(reserved)) return reserved;
      return NotStarted({v1::RunResult::SPAWN_FAILED, v1::PORT_IN_USE,
                         std::string(reserved.message())},
                        plan_);
    }
    const absl::Status started = Start();
    absl::StatusOr<v1::RunResult> result =
        started.ok() ? SuperviseStarted() : WithoutStart(started);
    // From here on no process is left, whatever went wrong.
    ready_.sandbox = nullptr;
    signer_ = nullptr;
    Collect(result);
    return result;
  }

  // That was masked as it came.
  void MaskAllButOutput(v1::RunResult& result) const {
    v1::Output out = std::move(*result.mutable_standard_output());
    v1::Output err = std::move(*result.mutable_standard_error());
    redactor_.MaskFields(result);
    *result.mutable_standard_output() = std::move(out);
    *result.mutable_standard_error() = std::move(err);
  }

  absl::Status Stage() {
    if (const v1::Level level = means_.machine.guarantees.level();
        level != v1::FULL) {
      return absl::FailedPreconditionError(absl::StrCat(
          "a staged run needs the FULL level, for its overlay, and this run "
          "has ",
          v1::Level_Name(level), ". `bailiff doctor` says what is missing"));
    }
    ASSIGN_OR_RETURN(const FileAccess files,
                     means_.scope.files.With(sandbox_plan_.more_files));
    ASSIGN_OR_RETURN(stage_, execution_.begin_stage(files.grants()));
    sandbox_plan_.overlays = &stage_->overlays();
    return absl::OkStatus();
  }

  void FinishStage(v1::RunResult& result) {
    absl::StatusOr<v1::Stage> stage = stage_->Finish();
    if (stage.ok()) {
      *result.mutable_stage() = *std::move(stage);
      return;
    }
    Cause{v1::RunResult::ABORTED, v1::STAGE_LOST,
          absl::StrCat("what the run wrote could not be kept: ",
                       redactor_.Mask(stage.status().message()))}
        .WriteTo(result);
  }

  bool WorkspaceIsUnchanged() const {
    const FileAccess& files = means_.scope.files;
    const absl::StatusOr<FileInfo> now = StatNoFollow(files.workspace());
    return now.ok() && now->id == files.workspace_id();
  }

  absl::Status ReservePorts() {
    RunNetwork::Options options{
        .settings = network_settings_,
        .sibling_ports = execution_.sibling_ports,
        .own_network = means_.machine.guarantees.level() == v1::FULL &&
                       !network_settings_.share_host_network(),
        .host = &means_.scope.host,
        .publish = execution_.publish_ports};
    if (!plan_.registries().empty() &&
        !network_settings_.share_host_network()) {
      registries_ = LearnRegistries(means_, plan_, execution_.stop);
      options.learnt = std::move(registries_.access);
      // The asking has a limit of its own, and files may have come meanwhile.
      deadline_ = LaunchDeadline();
      execution_.asked_at = absl::InfiniteFuture();
    }
    if (const InResident* resident = execution_.resident) {
      options.resident = {
          means_.scope.policy.settings().network(), resident->hosts,
          resident->proxy,
          !plan_.registries().empty() ||
              std::ranges::any_of(plan_.grants(), &v1::RuleGrant::has_network)};
    }
    SetNetworkCallbacks(means_, plan_.limits(), launch_, clock_, options);
    ASSIGN_OR_RETURN(network_, RunNetwork::Reserve(std::move(options)));
    return absl::OkStatus();
  }

  // Whether what an earlier command left in the home could gain by this run.
  // A staged run has less to do with it: it must leave nothing there.
  bool NeedsFreshHome() const {
    const bool granted =
        std::ranges::any_of(plan_.grants(), [](const v1::RuleGrant& grant) {
          return grant.files().ByteSizeLong() + grant.network().ByteSizeLong() >
                 0;
        });
    const bool may_ask =
        means_.approve && network_settings_.unlisted_host() == v1::ASK;
    return granted || may_ask || plan_.verdict() == v1::ASK ||
           stage_ != nullptr;
  }

  absl::Status TakeKeptFolders() {
    if (means_.scope.files.kept_set().empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const FileAccess files,
                     means_.scope.files.With(sandbox_plan_.more_files));
    auto lease = KeptLease::Take(files, plan_.limits().temp_bytes());
    if (!lease.ok()) {
      not_kept_ = lease.status();
      return absl::OkStatus();
    }
    kept_ = *std::move(lease);
    const FileView::Place home = files.view().PlaceOf(files.home());
    if (home.area != FileView::Area::kGrant && home.grant != nullptr &&
        NeedsFreshHome()) {
      RETURN_IF_ERROR(kept_->UseFreshHome());
    }
    sandbox_plan_.kept = kept_->terms();
    return absl::OkStatus();
  }

  absl::Status TakeSandbox() {
    ASSIGN_OR_RETURN(std::shared_ptr<const MaskSet> masks,
                     means_.masks.Current(execution_.asked_at));
    sandbox_plan_ = SandboxPlan::Usual(means_.scope, std::move(masks));
    sandbox_plan_.SetLimits(plan_.limits());
    sandbox_plan_.SetNetwork(network_settings_, execution_.sibling_ports,
                             means_.machine.guarantees.level());
    sandbox_plan_.AddFileGrants(plan_);
    sandbox_plan_.tool_settings = registries_.files;
    sandbox_plan_.trust = network_->trust();
    sandbox_plan_.settings.set_run_writable_programs(
        judge_.MayRunWritablePrograms());
    if (execution_.begin_stage) RETURN_IF_ERROR(Stage());
    RETURN_IF_ERROR(TakeKeptFolders());
    auto ready =
        means_.sandboxes.Take(sandbox_plan_, deadline_, execution_.stop);
    if (!ready.ok()) {
      return stage_ ? ExplainStagingFailure(ready.status()) : ready.status();
    }
    ready_ = *std::move(ready);
    // The plan may have left words for the guard to judge.
    if (Holds(means_.machine.guarantees, v1::EXEC_GUARD) &&
        !Holds(ready_.guarantees, v1::EXEC_GUARD)) {
      return absl::FailedPreconditionError("the exec guard no longer works");
    }
    return CheckSufficient(means_.scope.policy.settings(), means_.machine,
                           ready_.guarantees);
  }

  // Those that depend on the sandbox that the run got.
  Variables VariablesForFolders() const {
    const FileAccess& files = means_.scope.files;
    if (ready_.guarantees.level() != v1::FULL) return {};
    Variables variables = files.mount_variables();
    // Tools keep compiled code there, and run it again.
    if (kept_ && !kept_->terms().fresh_home.empty()) {
      variables["TMPDIR"] = JoinPath(files.home(), kFreshTemp);
    }
    return variables;
  }

  absl::Status GuardFiles() {
    using Guard = MaskIndex::Guard;
    const Guard guard =
        Holds(ready_.guarantees, v1::CHANGES_JUDGED)    ? Guard::kBroker
        : Holds(ready_.guarantees, v1::FILES_PROTECTED) ? Guard::kMasks
                                                        : Guard::kNothing;
    ASSIGN_OR_RETURN(watch_, means_.masks.Watch(sandbox_plan_.masks, guard));
    if (guard != Guard::kBroker) return absl::OkStatus();
    ASSIGN_OR_RETURN(FileAccess files,
                     means_.scope.files.With(sandbox_plan_.more_files));
    changes_.emplace(files, means_.masks, sandbox_plan_.masks);
    recorder_ = RecorderOfRun(std::move(files), means_.scope.policy.settings(),
                              plan_, launch_, *changes_);
    internal::FileWatch watch = changes_->TakeWatch();
    watch.set_notices(recorder_ != nullptr);
    return ready_.sandbox->JudgeFiles(
        watch, workspace::OpenChangeLock(means_.scope.files));
  }

  absl::Status Start() {
    RETURN_IF_ERROR(TakeSandbox());
    RETURN_IF_ERROR(GuardFiles());
    const Variables given = VariablesOf(launch_.environment());
    ASSIGN_OR_RETURN(Variables variables,
                     network_->Attach(ready_.sandbox->network(), given));
    for (const v1::Credential& credential : network_settings_.credential()) {
      variables[credential.variable()] =
          ports::PlaceholderFor(credential.variable());
    }
    Variables defaults = VariablesForFolders();
    defaults.merge(VariablesForInstall(registries_, means_.scope.files,
                                       ready_.guarantees.level()));
    // Those of the request and the policy stay.
    for (const auto& [name, value] : given) defaults.erase(name);
    variables.merge(defaults);
    internal::CommandSpec command = ToCommandSpec(launch_, variables);
    for (internal::LoopbackRoute& route : network_->routes()) {
      *command.add_routes() = std::move(route);
    }
    command.set_judge_content(judge_.NeedsContent());
    if (InResident* resident = execution_.resident) {
      command.set_may_linger(resident->report != nullptr);
      resident->environment = VariablesOf(command.environment());
      ready_.sandbox->Lend(resident->lent);
    }
    signer_ = signing::Signer::For(means_.scope, means_.trail);
    if (signer_) {
      ready_.sandbox->TakeLines(
          std::bind_front(&signing::Signer::Serve, signer_.get()));
    }
    if (execution_.stop.stop_requested()) return absl::CancelledError("");
    return ready_.sandbox->Start(std::move(command),
                                 std::move(execution_.input));
  }

  absl::StatusOr<v1::RunResult> WithoutStart(const absl::Status& why) const {
    if (absl::IsCancelled(why)) return NotStarted(Cause::Cancelled(), plan_);
    if (!absl::IsDeadlineExceeded(why)) return why;
    return NotStarted({v1::RunResult::LAUNCH_TIMED_OUT, v1::LAUNCH_TIME_LIMIT,
                       std::string(why.message())},
                      plan_);
  }

  absl::StatusOr<v1::RunResult> SuperviseStarted() {
    const auto on_started = [this](Sandbox::Started started) {
      program_started_ = true;
      if (execution_.on_started) {
        execution_.on_started({started.pid, std::move(started.input), network_,
                               ready_.guarantees, std::move(started.terminal)});
      }
      // This thread has nothing to do while the program loads.
      if (!sandbox_plan_.IsUnique()) means_.sandboxes.Restock(sandbox_plan_);
    };
    ASSIGN_OR_RETURN(
        v1::RunResult result,
        Supervise({*ready_.sandbox, plan_.limits(), deadline_, judge_, *watch_,
                   changes_ ? &*changes_ : nullptr, recorder_.get(), *clock_,
                   means_.approve, means_.trail, execution_, redactor_, hints_,
                   kept_.get(), stage_ != nullptr, on_started,
                   std::bind_front(&Launching::Report, this)}));
    Describe(result);
    return result;
  }

  void Describe(v1::RunResult& result) {
    *result.mutable_plan() = plan_;
    *result.mutable_guarantees() = ready_.guarantees;
    hints_.AddTo(means_.scope.files.With(sandbox_plan_.more_files)
                     .value_or(means_.scope.files),
                 *sandbox_plan_.masks, result);
    for (const std::string& note : registries_.notes) result.add_notes(note);
    network_->AddHint(hints_.Complaints(result), result);
    if (signer_) {
      for (const std::string& note : signer_->TakeNotes())
        result.add_notes(note);
    }
    if (kept_) kept_->Finish(result);
    if (!not_kept_.ok()) {
      result.add_notes(ToValidUtf8(absl::StrCat(
          "what the command left in its home and in /tmp is not kept: ",
          not_kept_.message(),
          ". Set XDG_STATE_HOME to a folder that you can write")));
    }
    for (const std::string& package : judge_.skipped_install_scripts()) {
      result.add_skipped_install_scripts(ToValidUtf8(package));
    }
    for (const std::string& note : judge_.notes()) result.add_notes(note);
    for (v1::PortMapping& port : network_->published()) {
      *result.add_published_ports() = std::move(port);
    }
  }

  void SealCheckpoint(v1::RunResult& result) {
    v1::UndoReport undo;
    if (recorder_) {
      undo = recorder_->Seal();
    } else if (program_started_ && !stage_ && !reported_) {
      undo = ReportWithoutBroker(means_.scope);
    }
    if (undo.ByteSizeLong() > 0) *result.mutable_undo() = std::move(undo);
  }

  void Collect(absl::StatusOr<v1::RunResult>& result) {
    std::vector<v1::Violation> refused = network_->Close();
    // Whatever has appeared in the workspace is not a staged run's doing.
    absl::StatusOr<std::vector<v1::Quarantined>> set_aside =
        watch_ && !changes_ && !stage_ ? watch_->Finish()
                                       : std::vector<v1::Quarantined>();
    if (!result.ok()) {
      if (recorder_) recorder_->Seal();
      return;
    }
    if (changes_) changes_->Report(*result, true);
    SealCheckpoint(*result);
    result->mutable_violations()->Add(refused.begin(), refused.end());
    if (set_aside.ok()) {
      result->mutable_quarantined()->Add(set_aside->begin(), set_aside->end());
    } else {
      // The host must not take the workspace for clean, whatever else happened.
      Cause{v1::RunResult::ABORTED, v1::MASK_LOST,
            absl::StrCat("what the run made under a protected name could not "
                         "be set aside: ",
                         set_aside.status().message())}
          .WriteTo(*result);
    }
  }

  const RunMeans& means_;
  const v1::Plan& plan_;
  const internal::Launch& launch_;
  Execution execution_;
  absl::Time deadline_;
  const v1::NetworkPolicy network_settings_;
  ExecJudge judge_;
  const Redactor redactor_;
  const std::shared_ptr<RunClock> clock_ = std::make_shared<RunClock>();
  std::shared_ptr<RunNetwork> network_;
  registries::Learnt registries_;
  std::unique_ptr<signing::Signer> signer_;
  std::unique_ptr<StagedRun> stage_;
  std::unique_ptr<KeptLease> kept_;
  absl::Status not_kept_;
  Hints hints_;
  SandboxPlan sandbox_plan_;
  SandboxSupply::Ready ready_;
  std::unique_ptr<MaskWatch> watch_;
  std::optional<workspace::ChangeJudge> changes_;
  std::unique_ptr<checkpoint::Recorder> recorder_;
  bool program_started_ = false;
  bool reported_ = false;
};

}  // namespace

absl::StatusOr<v1::RunResult> LaunchAndSupervise(const RunMeans& means,
                                                 const PlannedRun& run,
                                                 Execution execution) {
  return Launching(means, run, std::move(execution)).Run();
}

}  // namespace bailiff
