#include "runner/engine/engine.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/clock.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/engine/admission.h"
#include "runner/engine/launching.h"
#include "runner/engine/sandbox_supply.h"
#include "runner/engine/system_report.h"
#include "runner/ports/network_settings.h"

namespace bailiff {
namespace {

using Machine = SandboxSupply::Machine;

constexpr int kMaxPreparedSandboxes = 64;

// What only the sandbox and the network can judge of a policy.
absl::Status ValidateEnforcement(const v1::Policy& policy) {
  RETURN_IF_ERROR(SandboxFactory::Validate(SyscallSettings(policy.sandbox())));
  RETURN_IF_ERROR(ValidateNetworkSettings(policy.network()));
  for (const v1::Rule& rule : policy.rule()) {
    if (rule.has_network()) {
      RETURN_IF_ERROR(ValidateNetworkSettings(rule.network()));
    }
  }
  return absl::OkStatus();
}

SandboxFactory::Options FactoryOptions(const Scope& scope,
                                       const Engine::Options& options) {
  const std::string temp = scope.host.Variable("TMPDIR");
  return {.level = scope.policy.settings().sandbox().maximum(),
          .temp_bytes = scope.policy.settings().limits().temp_bytes(),
          .temp_parent = IsAbsolute(temp) ? temp : "/tmp",
          .shared_temp = options.temp.get(),
          .launcher_path = options.launcher_path,
          .cgroup = scope.host.Variable("BAILIFF_CGROUP")};
}

class SandboxEngine final : public Engine {
 public:
  SandboxEngine(std::shared_ptr<const Scope> scope, Options options)
      : scope_(std::move(scope)),
        options_(std::move(options)),
        admission_{
            options_.approve, options_.guard,
            LimitInMilliseconds(policy().limits().approval_timeout_ms())},
        sandboxes_(*scope_, FactoryOptions(*scope_, options_),
                   options_.prepared_sandboxes) {}

  const Scope& scope() const override { return *scope_; }

  absl::StatusOr<v1::Plan> Check(const v1::RunRequest& request) override {
    ASSIGN_OR_RETURN(const Machine* machine, sandboxes_.Detect());
    ASSIGN_OR_RETURN(PlannedRun run, PlanFor(*machine, request, {}));
    const absl::Status enough =
        CheckSufficient(policy(), *machine, machine->guarantees);
    if (!enough.ok()) run.plan.add_notes(ToValidUtf8(enough.message()));
    return std::move(run.plan);
  }

  absl::StatusOr<PlannedRun> Plan(const v1::RunRequest& request,
                                  PlanOptions options) override {
    ASSIGN_OR_RETURN(const Machine* machine, DetectForRun());
    return PlanFor(*machine, request, options);
  }

  std::optional<v1::RunResult> Admit(const PlannedRun& run,
                                     const std::string& method,
                                     std::stop_token stop) override {
    const std::optional<Cause> cause = admission_.Admit(run, method, stop);
    if (!cause) return std::nullopt;
    return NotStarted(*cause, run.plan);
  }

  absl::Status Permit(const v1::Operation& operation,
                      std::stop_token stop) override {
    return admission_.Permit(operation, stop);
  }

  absl::StatusOr<v1::RunResult> Execute(const PlannedRun& run,
                                        Execution execution) override {
    ASSIGN_OR_RETURN(const Machine* machine, DetectForRun());
    ASSIGN_OR_RETURN(MaskIndex* const masks, Masks());
    return LaunchAndSupervise(
        {*scope_, *machine, sandboxes_, *masks, options_.approve}, run,
        std::move(execution));
  }

  absl::StatusOr<Handle> ShareTemp() override {
    RETURN_IF_ERROR(sandboxes_.Detect().status());
    return sandboxes_.factory().ShareTemp();
  }

  absl::StatusOr<v1::PathAccess> Explain(const std::string& path) override {
    ASSIGN_OR_RETURN(MaskIndex* const masks, Masks());
    return masks->Explain(path);
  }

  v1::SystemReport SystemInfo() override {
    return MakeSystemReport(*scope_, sandboxes_);
  }

 private:
  const v1::Policy& policy() const { return scope_->policy.settings(); }

  absl::StatusOr<PlannedRun> PlanFor(const Machine& machine,
                                     const v1::RunRequest& request,
                                     PlanOptions options) const {
    options.guarded = Holds(machine.guarantees, v1::EXEC_GUARD);
    return PlanRequest(*scope_, request, options);
  }

  // Not before it is needed: a check should not pay for the search.
  absl::StatusOr<MaskIndex*> Masks() {
    const std::lock_guard lock(mutex_);
    if (masks_ == nullptr) {
      ASSIGN_OR_RETURN(masks_, MaskIndex::Create(scope_->files, scope_->host));
    }
    return masks_.get();
  }

  absl::StatusOr<const Machine*> DetectForRun() {
    const Machine* machine = sandboxes_.detected();
    if (machine == nullptr) {
      ASSIGN_OR_RETURN(MaskIndex* const index, Masks());
      ASSIGN_OR_RETURN(std::shared_ptr<const MaskSet> masks, index->Current());
      const SandboxPlan likely = SandboxPlan::Usual(*scope_, std::move(masks));
      ASSIGN_OR_RETURN(machine, sandboxes_.Detect(&likely));
      sandboxes_.factory().Park(index->descriptor());
    }
    RETURN_IF_ERROR(CheckSufficient(policy(), *machine, machine->guarantees));
    return machine;
  }

  const std::shared_ptr<const Scope> scope_;
  const Options options_;
  const Admission admission_;
  SandboxSupply sandboxes_;
  std::mutex mutex_;
  std::unique_ptr<MaskIndex> masks_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(
    std::shared_ptr<const Scope> scope, Options options) {
  if (options.prepared_sandboxes < 0 ||
      options.prepared_sandboxes > kMaxPreparedSandboxes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "prepared_sandboxes must be from 0 to ", kMaxPreparedSandboxes));
  }
  RETURN_IF_ERROR(ValidateEnforcement(scope->policy.settings()));
  return std::make_unique<SandboxEngine>(std::move(scope), std::move(options));
}

}  // namespace bailiff
