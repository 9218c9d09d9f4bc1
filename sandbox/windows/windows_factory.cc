#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "sandbox/sandbox.h"
#include "sandbox/windows/access/security.h"
#include "sandbox/windows/probe.h"
#include "sandbox/windows/windows_sandbox.h"

namespace bailiff {
namespace win32 {
namespace {

class WindowsFactory final : public SandboxFactory {
 public:
  WindowsFactory(Options options, std::string shared_temp)
      : options_(std::move(options)), shared_temp_(std::move(shared_temp)) {}

  absl::StatusOr<std::unique_ptr<Sandbox>> Prepare(
      const internal::SandboxSpec& spec, bool) override {
    RETURN_IF_ERROR(Validate(spec));
    const std::lock_guard lock(mutex_);
    const bool first = !set_up_.has_value();
    RETURN_IF_ERROR(SetUpOnce());
    // New access entries count as a change to a pinned file, so they go on
    // before anything is planned, or else after a run's pins are checked.
    if (first && shared_temp_.empty() && options_.level == v1::REDUCED) {
      ASSIGN_OR_RETURN(const AccessPlan plan,
                       AccessPlan::For(spec, runner_sid_));
      RETURN_IF_ERROR(journal_->Hold(plan.entries));
    }
    return MakeWindowsSandbox({options_.level, *folders_, *journal_,
                               runner_sid_, options_.temp_bytes},
                              spec);
  }

  absl::StatusOr<Handle> ShareTemp() override {
    const std::lock_guard lock(mutex_);
    RETURN_IF_ERROR(SetUpOnce());
    return Open(folders_->temp(), GENERIC_READ);
  }

  // No handle is slow to close here.
  void Park(Handle::Native) override {}

 private:
  absl::Status SetUpOnce() {
    if (!set_up_) set_up_ = SetUp();
    return *set_up_;
  }

  absl::Status SetUp() {
    if (options_.level == v1::FULL) {
      return absl::UnimplementedError("make namespaces, which Windows lacks");
    }
    const bool restricted = options_.level == v1::REDUCED;
    ASSIGN_OR_RETURN(
        folders_,
        PrivateFolders::Create(options_.temp_parent, shared_temp_, restricted));
    std::string journal_folder;
    if (restricted) {
      ASSIGN_OR_RETURN(const std::string name, RandomName());
      runner_sid_ = CapabilitySid(name);
      ASSIGN_OR_RETURN(journal_folder, AccessJournal::UsualFolder());
      RETURN_IF_ERROR(ProbeEnforcement(*folders_, journal_folder));
    }
    // At NONE it is never used.
    journal_.emplace(journal_folder);
    return absl::OkStatus();
  }

  const Options options_;
  const std::string shared_temp_;
  std::mutex mutex_;
  std::optional<absl::Status> set_up_;
  std::string runner_sid_;
  std::unique_ptr<PrivateFolders> folders_;
  std::optional<AccessJournal> journal_;
};

}  // namespace
}  // namespace win32

absl::StatusOr<std::unique_ptr<SandboxFactory>> SandboxFactory::Create(
    const Options& options) {
  std::string shared_temp;
  if (options.shared_temp != Handle::kInvalid) {
    ASSIGN_OR_RETURN(const Handle temp, Handle::Duplicate(options.shared_temp));
    ASSIGN_OR_RETURN(shared_temp, win32::PathOf(temp));
  }
  return std::make_unique<win32::WindowsFactory>(options,
                                                 std::move(shared_temp));
}

// The settings for system calls only widen a filter that Windows does not have.
absl::Status SandboxFactory::Validate(const internal::SandboxSpec& spec) {
  for (const internal::Grant& grant : spec.grants()) {
    if (grant.overlay_folder().empty()) continue;
    return absl::FailedPreconditionError(
        "Windows cannot hold a run's changes back from the workspace");
  }
  return absl::OkStatus();
}

absl::string_view LauncherImage() { return {}; }

}  // namespace bailiff
