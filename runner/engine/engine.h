#ifndef BAILIFF_RUNNER_ENGINE_ENGINE_H_
#define BAILIFF_RUNNER_ENGINE_ENGINE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/plan.h"
#include "bailiff/runner.h"
#include "bailiff/v1/request.pb.h"
#include "bailiff/v1/result.pb.h"
#include "bailiff/v1/system.pb.h"
#include "base/handle.h"
#include "policy/scope/scope.h"
#include "runner/engine/report_bell.h"
#include "runner/ports/run_network.h"
#include "runner/redact/redactor.h"
#include "runner/staging.h"
#include "sandbox/input.h"

namespace bailiff {

class AuditLog;
class EarlyFactory;
class KeptLease;
class MaskIndex;
class OutputJudge;

// What is known once the command's program has started.
struct StartedRun {
  // On the host.
  int64_t pid = 0;
  // The pipe's write end for `InputPipe`, or the terminal's master side.
  Handle input;
  std::shared_ptr<RunNetwork> network;
  v1::Guarantees guarantees;
  std::shared_ptr<TerminalControl> terminal;
  // In place of `network`, for a run in another process.
  ports::PortClaim claim;
};

// What a run in a resident has besides.
struct InResident {
  // As in `RunNetwork::Sharing`.
  std::function<std::shared_ptr<const ports::HostRules>()> hosts;
  bool proxy = false;
  // As in `Sandbox::Lend`.
  Handle::Native lent = Handle::kInvalid;
  // Filled in before the command starts: all that it is given.
  Variables environment;
  // If set, the command's processes may outlive it. This then gets its result,
  // and afterwards what is new at each ring. `Execute` returns the last of the
  // news.
  std::function<void(v1::RunResult)> report;
  ReportBell bell;
};

// How one admitted run meets the world.
struct Execution {
  Input input;
  // Gets all of the output on the supervising thread, so it must be quick. An
  // error ends the run.
  std::function<absl::Status(v1::Stream, absl::string_view)> sink;
  // The host's, on a thread of its own.
  OutputListener listener;
  ProgressListener progress;
  // A call of `listener` may take as long as the run itself.
  bool patient_listener = false;
  // On the supervising thread, before any output.
  std::function<void(StartedRun)> on_started;
  // On the supervising thread: all that the run has had held, when that
  // changes.
  std::function<void(std::vector<v1::Quarantined>)> on_held;
  // Host ports that the command may reach besides the policy's.
  std::vector<uint32_t> sibling_ports;
  bool publish_ports = true;
  std::stop_token stop;
  // In place of the engine's.
  ApprovalCallback approve;
  // Keeps what the run writes, if it is staged.
  BeginStage begin_stage;
  // For a request with an output contract.
  OutputJudge* output_judge = nullptr;
  // By `SteadyNow`. A search for hidden files that began later will do for the
  // run, unless a callback has had its say since.
  absl::Time asked_at = absl::InfiniteFuture();
  // For a resident's engine.
  InResident* resident = nullptr;
};

// The one path from a request to a result, which foreground runs, jobs and
// terminals share. Safe to share between threads.
class Engine {
 public:
  struct Options {
    ApprovalCallback approve;
    GuardCallback guard;
    // How many sandboxes wait ready.
    int prepared_sandboxes = 0;
    // Another engine's `ShareTemp`, to use in place of a new /tmp.
    Handle temp;
    // From `StartEarly`, for the same policy and host. It replaces `temp`.
    std::shared_ptr<EarlyFactory> early;
    // Its sandboxes share a loopback and a process space.
    bool resident = false;
    CredentialCallback credential;
  };

  // Begins what needs no `Scope`, so that making one overlaps it.
  static std::shared_ptr<EarlyFactory> StartEarly(const Policy& policy,
                                                  const Host& host);

  static absl::StatusOr<std::unique_ptr<Engine>> Create(
      std::shared_ptr<const Scope> scope, Options options);
  virtual ~Engine() = default;

  virtual const Scope& scope() const = 0;

  // The plan alone, for the sandbox that this machine gives.
  virtual absl::StatusOr<v1::Plan> Check(const v1::RunRequest& request) = 0;

  // The same plan, for a run. Starts no command.
  virtual absl::StatusOr<PlannedRun> Plan(const v1::RunRequest& request,
                                          PlanOptions options) = 0;

  // Puts the plan to the guard and, for ASK, to the host. Returns the result if
  // the run goes no further. `method` is the guard's `Operation.method`, and
  // `approve` stands in for the engine's.
  virtual std::optional<v1::RunResult> Admit(
      const PlannedRun& run, const std::string& method, std::stop_token stop,
      const ApprovalCallback& approve = {}) = 0;

  // The guard's answer for an operation that starts no command. Whoever gives
  // it `paths` logs it too, since it then has an outcome.
  virtual absl::Status Permit(const v1::Operation& operation,
                              std::stop_token stop) = 0;

  // For an admitted plan that another process is to run: asks the host now for
  // the secrets that only its callback has.
  virtual void HandOverSecrets(const PlannedRun& run, std::stop_token stop) = 0;

  // Runs an admitted plan, on this thread, until none of its processes is left.
  virtual absl::StatusOr<v1::RunResult> Execute(const PlannedRun& run,
                                                Execution execution) = 0;

  // What the policy has masked, for a run of this request. `Check` and
  // `Execute` use it themselves. What comes from `Plan` and `Admit` is not
  // masked yet.
  virtual Redactor RedactorFor(const v1::RunRequest& request) const = 0;

  // The workspace's hidden and protected files.
  virtual absl::StatusOr<MaskIndex*> Masks() = 0;

  // Null if the policy keeps none.
  virtual const AuditLog* audit() const = 0;

  // For `Options::temp` of an engine in another process.
  virtual absl::StatusOr<Handle> ShareTemp() = 0;

  // As `SandboxFactory::IsWhole`, after `OpenCommons`.
  virtual bool IsWhole() = 0;

  // Null if the private folders are not kept, or cannot be.
  virtual std::unique_ptr<KeptLease> LeaseKeptFolders() const = 0;

  virtual absl::StatusOr<v1::PathAccess> Explain(const std::string& path) = 0;

  virtual v1::SystemReport SystemInfo() = 0;

  // These two are for a resident's engine.
  struct Commons {
    v1::Guarantees guarantees;
    // It must not outlive the engine.
    std::shared_ptr<InsideNetwork> network;
  };
  virtual absl::StatusOr<Commons> OpenCommons() = 0;
  // After that: an engine whose sandboxes join the same.
  virtual absl::StatusOr<std::unique_ptr<Engine>> WithScope(
      std::shared_ptr<const Scope> scope) = 0;
};

// The program that the library carries inside itself and starts sandboxes with.
absl::string_view LauncherImage();

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_ENGINE_H_
