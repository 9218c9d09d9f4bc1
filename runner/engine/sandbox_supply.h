#ifndef BAILIFF_RUNNER_ENGINE_SANDBOX_SUPPLY_H_
#define BAILIFF_RUNNER_ENGINE_SANDBOX_SUPPLY_H_

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "policy/scope/scope.h"
#include "runner/engine/early_factory.h"
#include "runner/engine/sandbox_plan.h"
#include "sandbox/sandbox.h"

namespace bailiff {

// Finds the best level that the machine gives by trying each, and keeps a few
// sandboxes of that level ready. Safe to share between threads.
class SandboxSupply {
 public:
  struct Machine {
    v1::Guarantees guarantees;
    // Why each better level was not to be had.
    std::vector<std::pair<v1::Level, absl::Status>> failures;
  };

  struct Ready {
    std::unique_ptr<Sandbox> sandbox;
    v1::Guarantees guarantees;
  };

  SandboxSupply(const Scope& scope, std::shared_ptr<EarlyFactory> early,
                size_t pool_size);
  // With the factory and the findings of another, after its `Detect`.
  SandboxSupply(const Scope& scope, const SandboxSupply& other);

  // The first call does the trying. Given a plan it tries with that, and keeps
  // the sandbox for the run.
  absl::StatusOr<const Machine*> Detect(const SandboxPlan* likely = nullptr);
  const Machine* detected() const;

  // The rest need `Detect` to have succeeded.

  // A sandbox that nobody has used.
  absl::StatusOr<Ready> Take(const SandboxPlan& plan, absl::Time deadline,
                             const std::stop_token& stop);
  // Orders more like it, without waiting for them.
  void Restock(const SandboxPlan& plan);

  SandboxFactory& factory() { return *factory_; }
  const SandboxFactory::Options& options() const { return options_; }

 private:
  struct Stock {
    std::shared_ptr<const MaskSet> masks;
    std::string key;
    std::unique_ptr<Sandbox> sandbox;
  };

  absl::StatusOr<v1::Guarantees> TryLevel(const SandboxPlan* likely);
  absl::StatusOr<Ready> Make(const internal::SandboxSpec& spec,
                             absl::Time deadline, const std::stop_token& stop);
  std::unique_ptr<Sandbox> TakeFromPool(const SandboxPlan& plan);

  void NoteWait();

  const Scope& scope_;
  const size_t pool_size_;
  const std::shared_ptr<EarlyFactory> early_;
  mutable std::mutex mutex_;
  SandboxFactory::Options options_;
  std::optional<Machine> machine_;
  std::shared_ptr<SandboxFactory> factory_;
  // Oldest first.
  std::deque<Stock> pool_;
  // Runs come faster than sandboxes do, so the next ones are wanted at once.
  absl::Time busy_until_ = absl::InfinitePast();
};

// Says why `guarantees` fall short of the policy, and how to mend that.
absl::Status CheckSufficient(const v1::Policy& policy,
                             const SandboxSupply::Machine& machine,
                             const v1::Guarantees& guarantees);

bool Holds(const v1::Guarantees& guarantees, v1::Guarantee guarantee);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_SANDBOX_SUPPLY_H_
