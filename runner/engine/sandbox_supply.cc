#include "runner/engine/sandbox_supply.h"

#include <algorithm>

#include "base/clock.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

constexpr absl::Duration kTrialLimit = absl::Seconds(30);

// A busy machine is no reason to settle for a weaker sandbox.
bool IsPassingTrouble(const absl::Status& failure) {
  return absl::IsUnavailable(failure) || absl::IsDeadlineExceeded(failure) ||
         absl::IsResourceExhausted(failure) || absl::IsAborted(failure);
}

}  // namespace

SandboxSupply::SandboxSupply(const Scope& scope,
                             std::shared_ptr<EarlyFactory> early,
                             size_t pool_size)
    : scope_(scope),
      pool_size_(pool_size),
      early_(std::move(early)),
      options_(early_->options()) {}

SandboxSupply::SandboxSupply(const Scope& scope, const SandboxSupply& other)
    : scope_(scope),
      pool_size_(other.pool_size_),
      options_(other.options_),
      machine_(other.machine_),
      factory_(other.factory_) {}

const SandboxSupply::Machine* SandboxSupply::detected() const {
  const std::lock_guard lock(mutex_);
  return machine_ ? &*machine_ : nullptr;
}

absl::StatusOr<const SandboxSupply::Machine*> SandboxSupply::Detect(
    const SandboxPlan* likely) {
  const std::lock_guard lock(mutex_);
  Machine machine;
  while (!machine_) {
    if (factory_ == nullptr) factory_ = early_->Take();
    if (factory_ == nullptr) {
      ASSIGN_OR_RETURN(factory_, SandboxFactory::Create(options_));
    }
    absl::StatusOr<v1::Guarantees> given = TryLevel(likely);
    if (given.ok()) {
      machine.guarantees = *std::move(given);
      machine_ = machine;
    } else if (options_.level == v1::NONE || IsPassingTrouble(given.status())) {
      factory_ = nullptr;
      return given.status();
    } else {
      machine.failures.emplace_back(options_.level, given.status());
      options_.level = options_.level == v1::FULL ? v1::REDUCED : v1::NONE;
      factory_ = nullptr;
    }
  }
  return &*machine_;
}

absl::StatusOr<v1::Guarantees> SandboxSupply::TryLevel(
    const SandboxPlan* likely) {
  const absl::Time deadline = SteadyNow() + kTrialLimit;
  if (likely != nullptr) {
    const absl::StatusOr<internal::SandboxSpec> spec = likely->ToSpec(scope_);
    auto ready = spec.ok() ? Make(*spec, deadline, {}) : spec.status();
    if (ready.ok()) {
      pool_.push_back(
          {likely->masks, likely->Key(), std::move(ready->sandbox)});
      return ready->guarantees;
    }
  }
  // Only an empty sandbox's failure counts against the level. Otherwise a
  // workspace could be arranged to get a weaker one.
  internal::SandboxSpec empty;
  empty.set_share_host_network(
      scope_.policy.settings().network().share_host_network());
  ASSIGN_OR_RETURN(const Ready ready, Make(empty, deadline, {}));
  return ready.guarantees;
}

absl::StatusOr<SandboxSupply::Ready> SandboxSupply::Make(
    const internal::SandboxSpec& spec, absl::Time deadline,
    const std::stop_token& stop) {
  Ready ready;
  ASSIGN_OR_RETURN(ready.sandbox, factory_->Prepare(spec, false));
  ASSIGN_OR_RETURN(ready.guarantees, ready.sandbox->AwaitReady(deadline, stop));
  return ready;
}

std::unique_ptr<Sandbox> SandboxSupply::TakeFromPool(const SandboxPlan& plan) {
  const std::string key = plan.Key();
  const std::lock_guard lock(mutex_);
  std::erase_if(pool_,
                [&](const Stock& stock) { return stock.masks != plan.masks; });
  const auto found = std::ranges::find(pool_, key, &Stock::key);
  if (found == pool_.end()) {
    // Makes room for the kind that is asked for now.
    if (!pool_.empty() && pool_.size() >= pool_size_) pool_.pop_front();
    return nullptr;
  }
  std::unique_ptr<Sandbox> sandbox = std::move(found->sandbox);
  pool_.erase(found);
  return sandbox;
}

absl::StatusOr<SandboxSupply::Ready> SandboxSupply::Take(
    const SandboxPlan& plan, absl::Time deadline, const std::stop_token& stop) {
  if (std::unique_ptr<Sandbox> waiting = TakeFromPool(plan)) {
    absl::StatusOr<v1::Guarantees> given =
        waiting->AwaitReady(absl::InfinitePast(), stop);
    if (absl::IsDeadlineExceeded(given.status())) {
      NoteWait();
      given = waiting->AwaitReady(deadline, stop);
    }
    if (given.ok()) return Ready{std::move(waiting), *std::move(given)};
  }
  NoteWait();
  ASSIGN_OR_RETURN(const internal::SandboxSpec spec, plan.ToSpec(scope_));
  return Make(spec, deadline, stop);
}

void SandboxSupply::NoteWait() {
  const std::lock_guard lock(mutex_);
  busy_until_ = SteadyNow() + absl::Milliseconds(100);
}

void SandboxSupply::Restock(const SandboxPlan& plan) {
  const std::lock_guard lock(mutex_);
  if (pool_.size() >= pool_size_) return;
  // A failure here is met again, and reported, by the run that needs the
  // sandbox.
  const absl::StatusOr<internal::SandboxSpec> spec = plan.ToSpec(scope_);
  const bool busy = SteadyNow() < busy_until_;
  while (spec.ok() && pool_.size() < pool_size_) {
    absl::StatusOr<std::unique_ptr<Sandbox>> sandbox =
        factory_->Prepare(*spec, !busy);
    if (!sandbox.ok()) return;
    pool_.push_back({plan.masks, plan.Key(), *std::move(sandbox)});
  }
}

bool Holds(const v1::Guarantees& guarantees, v1::Guarantee guarantee) {
  return std::ranges::count(guarantees.in_force(), guarantee) > 0;
}

absl::Status CheckSufficient(const v1::Policy& policy,
                             const SandboxSupply::Machine& machine,
                             const v1::Guarantees& guarantees) {
  // Not before it is needed: the first name costs a run 0.3 ms.
  const auto given = [&] { return v1::Level_Name(guarantees.level()); };
  const v1::Level needed = policy.sandbox().minimum();
  if (guarantees.level() < needed) {
    std::string message =
        absl::StrCat("the policy needs the ", v1::Level_Name(needed),
                     " level, and this machine gives ", given(), ".");
    for (const auto& [level, failure] : machine.failures) {
      absl::StrAppend(&message, " ", v1::Level_Name(level), " failed to ",
                      failure.message(), ". ", SandboxFactory::MendFor(level),
                      ".");
    }
    return absl::FailedPreconditionError(absl::StrCat(
        message, " Or accept less with: sandbox { minimum: ", given(), " }"));
  }
  const v1::FilePolicy& files = policy.files();
  if (guarantees.level() != v1::FULL &&
      (!files.root_image().empty() || files.persistent_home())) {
    return absl::FailedPreconditionError(absl::StrCat(
        "files.", files.persistent_home() ? "persistent_home" : "root_image",
        " needs the FULL level, and this run has ", given()));
  }
  for (const int required : policy.sandbox().require()) {
    if (Holds(guarantees, static_cast<v1::Guarantee>(required))) continue;
    return absl::FailedPreconditionError(
        absl::StrCat("the policy requires ", v1::Guarantee_Name(required),
                     ", which this run cannot have at the ", given(),
                     " level. `bailiff doctor` says what the machine lacks"));
  }
  return absl::OkStatus();
}

}  // namespace bailiff
