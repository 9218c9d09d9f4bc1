#include "runner/engine/engine.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/clock.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/environment/variable_names.h"
#include "policy/network/network_settings.h"
#include "runner/audit/audit_log.h"
#include "runner/contract/contract.h"
#include "runner/engine/admission.h"
#include "runner/engine/enforceable.h"
#include "runner/engine/host_call.h"
#include "runner/engine/launching.h"
#include "runner/engine/mends.h"
#include "runner/engine/sandbox_supply.h"
#include "runner/engine/system_report.h"

namespace bailiff {
namespace {

using Machine = SandboxSupply::Machine;

constexpr int kMaxPreparedSandboxes = 64;

std::shared_ptr<EarlyFactory> StartFactory(const v1::Policy& policy,
                                           const Host& host,
                                           const Engine::Options& options) {
  if (options.early != nullptr) return options.early;
  const std::string temp = host.Variable("TMPDIR");
  const std::string state = host.StateDirectory();
  return std::make_shared<EarlyFactory>(SandboxFactory::Options{
      .level = policy.sandbox().maximum(),
      .temp_bytes = policy.limits().temp_bytes(),
      .temp_parent = IsAbsolute(temp) ? temp : "/tmp",
      .shared_temp = options.temp.get(),
      .launcher_folder =
          Stat(state).ok() ? JoinPath(state, "jobs/launchers") : "",
      .cgroup = host.Variable("BAILIFF_CGROUP"),
      .resident = options.resident,
      .share_host_network = policy.network().share_host_network()});
}

// The planner judges the rest of a request.
absl::Status CheckWorkerFields(const v1::RunRequest& request,
                               const PlanOptions& options) {
  if (options.job && (request.staged() || request.has_output_contract())) {
    return absl::InvalidArgumentError(
        absl::StrCat(request.staged() ? "staged" : "output_contract",
                     " is for runs, and not for jobs or terminals"));
  }
  if (request.staged() && !request.resident().empty()) {
    return absl::InvalidArgumentError("a run in a resident cannot be staged");
  }
  if (request.stdin_schema().empty()) return absl::OkStatus();
  return CheckPayload(request.stdin_schema(), request.stdin_bytes());
}

// Whoever approves a command approves what it is given, which no step shows.
void NoteInputs(const v1::RunRequest& request, v1::Plan& plan) {
  const auto shown = [](absl::string_view text) {
    constexpr size_t kMostBytes = 4096;
    if (text.size() <= kMostBytes && IsValidUtf8(text))
      return std::string(text);
    return absl::StrCat(ToValidUtf8(text.substr(0, kMostBytes)), "... (",
                        text.size(), " bytes, SHA-256 ", Sha256(text), ")");
  };
  for (const auto& [name, value] :
       Variables(request.set_env().begin(), request.set_env().end())) {
    plan.add_notes(absl::StrCat(
        "it sets ", name, "=",
        LooksSecret(name, value) ? std::string(kRedactionMark) : shown(value)));
  }
  for (const std::string& name : request.unset_env()) {
    plan.add_notes("it unsets " + name);
  }
  if (request.staged()) plan.add_notes("its changes are staged");
  if (request.stdin_bytes().empty()) return;
  plan.add_notes("its input is: " + shown(request.stdin_bytes()));
}

class SandboxEngine final : public Engine {
 public:
  SandboxEngine(std::shared_ptr<const Scope> scope, Options options,
                std::optional<AuditLog> audit)
      : scope_(std::move(scope)),
        audit_(std::move(audit)),
        options_(std::move(options)),
        admission_{
            options_.guard,
            LimitInMilliseconds(policy().limits().approval_timeout_ms())},
        sandboxes_(*scope_, StartFactory(policy(), scope_->host, options_),
                   options_.prepared_sandboxes) {}

  SandboxEngine(std::shared_ptr<const Scope> scope, const SandboxEngine& other,
                std::optional<AuditLog> audit)
      : scope_(std::move(scope)),
        audit_(std::move(audit)),
        admission_(other.admission_),
        trust_(other.trust_),
        sandboxes_(*scope_, other.sandboxes_) {}

  const Scope& scope() const override { return *scope_; }

  absl::StatusOr<v1::Plan> Check(const v1::RunRequest& request) override {
    ASSIGN_OR_RETURN(const Machine* machine, sandboxes_.Detect());
    ASSIGN_OR_RETURN(PlannedRun run, PlanFor(*machine, request, {}));
    const absl::Status enough =
        CheckSufficient(policy(), *machine, machine->guarantees);
    if (!enough.ok()) run.plan.add_notes(ToValidUtf8(enough.message()));
    RedactorFor(request).MaskFields(run.plan);
    return std::move(run.plan);
  }

  absl::StatusOr<PlannedRun> Plan(const v1::RunRequest& request,
                                  PlanOptions options) override {
    ASSIGN_OR_RETURN(const Machine* machine, DetectForRun());
    absl::StatusOr<PlannedRun> run = PlanFor(*machine, request, options);
    if (run.ok() && audit_) {
      options.guarded = Holds(machine->guarantees, v1::EXEC_GUARD);
      RETURN_IF_ERROR(audit_->Planned(request, options, run->plan));
    }
    return run;
  }

  std::optional<v1::RunResult> Admit(const PlannedRun& run,
                                     const std::string& method,
                                     std::stop_token stop,
                                     const ApprovalCallback& own) override {
    const ApprovalCallback& approve = own ? own : options_.approve;
    const std::optional<Cause> cause =
        audit_ ? admission_.Admit(run, method,
                                  audit_->TrailOf(run).Recording(approve), stop)
               : admission_.Admit(run, method, approve, stop);
    if (!cause) return std::nullopt;
    v1::RunResult result = NotStarted(*cause, run.plan);
    if (audit_) audit_->TrailOf(run).Ended(result);
    return result;
  }

  absl::Status Permit(const v1::Operation& operation,
                      std::stop_token stop) override {
    absl::Status answer = admission_.Permit(operation, stop);
    if (audit_ && operation.paths().empty() && operation.method() != "Check" &&
        !absl::IsCancelled(answer)) {
      RETURN_IF_ERROR(
          audit_->Decided(operation, answer, v1::GUARD_REFUSED).status());
    }
    return answer;
  }

  void HandOverSecrets(const PlannedRun& run, std::stop_token stop) override {
    if (!options_.credential) return;
    const v1::NetworkPolicy network =
        MergeNetworkGrants(policy().network(), run.plan);
    auto& secrets = *run.launch->mutable_secrets();
    for (const v1::Credential& credential : network.credential()) {
      if (!credential.from_callback() ||
          secrets.contains(credential.variable()))
        continue;
      v1::CredentialRequest request;
      request.set_variable(credential.variable());
      request.set_host(credential.host(0));
      secrets[credential.variable()] =
          AskForSecretWithin(
              options_.credential,
              LimitInMilliseconds(run.plan.limits().approval_timeout_ms()),
              request, stop)
              .value_or("");
    }
  }

  absl::StatusOr<v1::RunResult> Execute(const PlannedRun& run,
                                        Execution execution) override {
    const ApprovalCallback own = std::move(execution.approve);
    const ApprovalCallback& approve = own ? own : options_.approve;
    std::optional<AuditTrail> trail;
    if (audit_) trail = audit_->TrailOf(run);
    bool first = true;
    const auto conclude = [&](v1::RunResult& result) {
      FitMends(scope_->policy, result);
      if (trail) first ? trail->Ended(result) : trail->Continued(result);
      first = false;
    };
    absl::StatusOr<v1::RunResult> result = Launch(
        run, std::move(execution), trail ? trail->Recording(approve) : approve,
        trail ? &*trail : nullptr, conclude);
    if (!result.ok() && trail) trail->Ended(result.status()).IgnoreError();
    return result;
  }

  const AuditLog* audit() const override { return audit_ ? &*audit_ : nullptr; }

  Redactor RedactorFor(const v1::RunRequest& request) const override {
    const v1::RedactionPolicy wanted =
        request.has_output_contract() ? Redactor::Strictest(policy().redact())
                                      : policy().redact();
    if (!Redactor::IsWanted(wanted)) return {};
    return {wanted, scope_->environment.Build(request, false)};
  }

  // Not before it is needed: a check should not pay for the search.
  absl::StatusOr<MaskIndex*> Masks() override {
    const std::lock_guard lock(mutex_);
    if (masks_ == nullptr) {
      ASSIGN_OR_RETURN(masks_, MaskIndex::Create(scope_->files, scope_->host));
    }
    return masks_.get();
  }

  absl::StatusOr<Handle> ShareTemp() override {
    RETURN_IF_ERROR(sandboxes_.Detect().status());
    return sandboxes_.factory().ShareTemp();
  }

  bool IsWhole() override { return sandboxes_.factory().IsWhole(); }

  std::unique_ptr<KeptLease> LeaseKeptFolders() const override {
    if (scope_->files.kept_set().empty()) return nullptr;
    auto lease = KeptLease::Take(scope_->files, policy().limits().temp_bytes());
    return lease.ok() ? *std::move(lease) : nullptr;
  }

  absl::StatusOr<v1::PathAccess> Explain(const std::string& path) override {
    ASSIGN_OR_RETURN(const Machine* machine, sandboxes_.Detect());
    if (scope_->platform().has_mounts &&
        machine->guarantees.level() != v1::FULL) {
      const bool brokered = Holds(machine->guarantees, v1::CHANGES_JUDGED);
      v1::PathAccess access =
          scope_->files.ExplainWithoutMounts(path, brokered);
      if (brokered && access.readable()) {
        ASSIGN_OR_RETURN(MaskIndex* const masks, Masks());
        return masks->Explain(path);
      }
      if (machine->guarantees.level() == v1::REDUCED) return access;
      access.set_readable(true);
      access.set_writable(true);
      access.set_explanation("at the NONE level nothing confines a command");
      return access;
    }
    ASSIGN_OR_RETURN(MaskIndex* const masks, Masks());
    return masks->Explain(path);
  }

  v1::SystemReport SystemInfo() override {
    return MakeSystemReport(*scope_, sandboxes_);
  }

  absl::StatusOr<Commons> OpenCommons() override {
    ASSIGN_OR_RETURN(const Machine* machine, DetectForRun());
    return Commons{machine->guarantees, sandboxes_.factory().network()};
  }

  absl::StatusOr<std::unique_ptr<Engine>> WithScope(
      std::shared_ptr<const Scope> scope) override {
    ASSIGN_OR_RETURN(std::optional<AuditLog> audit, AuditLog::Open(*scope));
    return std::make_unique<SandboxEngine>(std::move(scope), *this,
                                           std::move(audit));
  }

 private:
  const v1::Policy& policy() const { return scope_->policy.settings(); }

  absl::StatusOr<PlannedRun> PlanFor(const Machine& machine,
                                     const v1::RunRequest& request,
                                     PlanOptions options) const {
    options.guarded = Holds(machine.guarantees, v1::EXEC_GUARD);
    absl::StatusOr<PlannedRun> run = PlanRequest(*scope_, request, options);
    const absl::Status status =
        run.ok() ? CheckWorkerFields(request, options) : run.status();
    if (!status.ok()) return RedactorFor(request).MaskStatus(status);
    if (run->plan.has_refusal()) {
      FitMends(scope_->policy, *run->plan.mutable_refusal());
    }
    if (run->plan.verdict() == v1::ASK) NoteInputs(request, run->plan);
    return run;
  }

  absl::StatusOr<v1::RunResult> Launch(
      const PlannedRun& run, Execution&& execution,
      const ApprovalCallback& approve, const AuditTrail* trail,
      absl::FunctionRef<void(v1::RunResult&)> conclude) {
    ASSIGN_OR_RETURN(const Machine* machine, DetectForRun());
    ASSIGN_OR_RETURN(MaskIndex* const masks, Masks());
    if (admission_.guard || run.plan.verdict() == v1::ASK) {
      execution.asked_at = absl::InfiniteFuture();
    }
    return LaunchAndSupervise({*scope_, *machine, sandboxes_, *masks, approve,
                               options_.credential, *trust_, trail, conclude},
                              run, std::move(execution));
  }

  absl::StatusOr<const Machine*> DetectForRun() {
    const Machine* machine = sandboxes_.detected();
    if (machine == nullptr) {
      ASSIGN_OR_RETURN(MaskIndex* const index, Masks());
      ASSIGN_OR_RETURN(std::shared_ptr<const MaskSet> masks, index->Current());
      SandboxPlan likely = SandboxPlan::Usual(*scope_, std::move(masks));
      const std::unique_ptr<KeptLease> kept = LeaseKeptFolders();
      if (kept) likely.kept = kept->terms();
      ASSIGN_OR_RETURN(machine, sandboxes_.Detect(&likely));
      sandboxes_.factory().Park(index->descriptor());
    }
    RETURN_IF_ERROR(CheckSufficient(policy(), *machine, machine->guarantees));
    return machine;
  }

  const std::shared_ptr<const Scope> scope_;
  const std::optional<AuditLog> audit_;
  const Options options_{};
  const Admission admission_;
  const std::shared_ptr<ports::TrustSupply> trust_ =
      std::make_shared<ports::TrustSupply>(!options_.resident);
  SandboxSupply sandboxes_;
  std::mutex mutex_;
  std::unique_ptr<MaskIndex> masks_;
};

}  // namespace

std::shared_ptr<EarlyFactory> Engine::StartEarly(const Policy& policy,
                                                 const Host& host) {
  return StartFactory(policy.settings(), host, {});
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(
    std::shared_ptr<const Scope> scope, Options options) {
  if (options.prepared_sandboxes < 0 ||
      options.prepared_sandboxes > kMaxPreparedSandboxes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "prepared_sandboxes must be from 0 to ", kMaxPreparedSandboxes));
  }
  RETURN_IF_ERROR(CheckEnforceable(scope->policy));
  ASSIGN_OR_RETURN(std::optional<AuditLog> audit, AuditLog::Open(*scope));
  return std::make_unique<SandboxEngine>(std::move(scope), std::move(options),
                                         std::move(audit));
}

}  // namespace bailiff
