#ifndef BAILIFF_RUNNER_H_
#define BAILIFF_RUNNER_H_

// Runs commands that nobody has vetted, under a policy.
//
//   auto policy = bailiff::Policy::Load("builtin:everyday");
//   auto runner = bailiff::Runner::Create(*policy, {.workspace = "/src/app"});
//   bailiff::v1::RunRequest request;
//   request.set_command("git log -3 | wc -l");
//   absl::StatusOr<bailiff::v1::RunResult> result = (*runner)->Run(request);
//
// A refusal or a kill is a result, with an outcome and a reason. An error
// status means a malformed request, or a failure of Bailiff's own.
//
// The library installs no signal handlers, changes nothing that is global to
// the process, and prints nothing.

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "bailiff/host.h"
#include "bailiff/policy.h"
#include "bailiff/v1/access.pb.h"
#include "bailiff/v1/contract.pb.h"
#include "bailiff/v1/job.pb.h"
#include "bailiff/v1/network.pb.h"
#include "bailiff/v1/plan.pb.h"
#include "bailiff/v1/request.pb.h"
#include "bailiff/v1/result.pb.h"
#include "bailiff/v1/system.pb.h"

namespace bailiff {

class Files;
class Held;
class History;
class Jobs;
class JobStore;
class Residents;
class Stages;

// Callbacks run on Bailiff's threads, several at once when calls overlap, and
// must not throw. One that outlasts its time limit is left to finish alone, so
// it should own what it uses. Its token says when the answer is no longer
// wanted.

// Decides an ASK.
using ApprovalCallback =
    std::function<bool(const v1::ApprovalRequest&, std::stop_token)>;

// Sees every operation that the policy has not refused. An error refuses it.
using GuardCallback =
    std::function<absl::Status(const v1::Operation&, std::stop_token)>;

// Gives the secret of a credential that has `from_callback`. A run asks when it
// first needs one, and again when that is five minutes old. The command is not
// shown an error's message.
using CredentialCallback = std::function<absl::StatusOr<std::string>(
    const v1::CredentialRequest&, std::stop_token)>;

// Gets a run's output in order, one call at a time. The command waits while the
// listener is behind. An error ends the run.
using OutputListener = std::function<absl::Status(const v1::OutputChunk&)>;

// Gets the latest line of output, at most four times a second.
using ProgressListener = std::function<void(absl::string_view line)>;

// Hears of trouble that belongs to no call, such as a failing subscriber.
using DiagnosticsCallback = std::function<void(const absl::Status&)>;

// Says what became of a job whose supervisor is gone. It returns the same job
// with a final state and, if it likes, a result. Any other answer is reported
// to `diagnostics`, and the job is UNKNOWN_OUTCOME.
using LostJobCallback =
    std::function<absl::StatusOr<v1::Job>(const v1::Job&, std::stop_token)>;

struct RunnerOptions {
  std::string workspace;
  // If set, `Create` fails unless the workspace is this very folder.
  std::optional<FileId> expected_workspace;
  // Whose jobs, stages, request ids and private folders this runner sees.
  std::string owner_key;

  // Without it, ASK is a refusal.
  ApprovalCallback approve;
  GuardCallback guard;
  DiagnosticsCallback diagnostics;

  // How many sandboxes wait ready. Each is used once. 0 suits a single run.
  int prepared_sandboxes = 2;
  // The environment and home to go by. Default this process's.
  std::optional<Host> host;

  // The `bailiff` program, which supervises detached jobs and residents.
  std::string supervisor_program;
  // Where job records go, in place of Bailiff's own stores.
  std::shared_ptr<JobStore> job_store;
  LostJobCallback settle_lost;
  // For one call of `job_store`, `settle_lost` or a job's subscriber.
  absl::Duration callback_timeout = absl::Seconds(30);

  CredentialCallback credential;
};

struct RunOptions {
  // Cancels this call.
  std::stop_token stop;
  OutputListener listener;
  ProgressListener progress;
  // A call of `listener` may take as long as the run's time limit, as when a
  // person reads the output in a pager.
  bool patient_listener = false;
  // Publishes the policy's ports, as for a job. Runs that overlap cannot share
  // one.
  bool publish_ports = false;
  // A descriptor for the command to read, unless the request has `stdin_bytes`.
  std::optional<int> input;
  // In place of the runner's, for this run.
  ApprovalCallback approve;
};

// One policy, one workspace and one owner key. Its runs and jobs share a
// private /tmp. Every method may be called from any thread.
class Runner {
 public:
  using Done = std::function<void(absl::StatusOr<v1::RunResult>)>;

  static absl::StatusOr<std::unique_ptr<Runner>> Create(const Policy& policy,
                                                        RunnerOptions options);
  // Cancels every call and attached job, and returns once all have ended. Not
  // to be reached from one of this runner's callbacks.
  ~Runner();

  // The plan that `Run` would follow. Starts no command.
  absl::StatusOr<v1::Plan> Check(const v1::RunRequest& request);

  // When it returns, none of the command's processes is alive, except in a
  // resident.
  absl::StatusOr<v1::RunResult> Run(const v1::RunRequest& request,
                                    RunOptions options = {});

  // Returns at once. `done` is called once, on another thread.
  void RunAsync(v1::RunRequest request, RunOptions options, Done done);

  // Runs a program for its version or its help, and returns within 5 seconds.
  absl::StatusOr<v1::ProbeResult> Probe(const v1::ProbeRequest& request,
                                        std::stop_token stop = {});

  // Cancels the runs and file operations under way. Later ones are not
  // affected.
  void CancelAll();

  absl::StatusOr<v1::PathAccess> CheckPath(const v1::CheckPathRequest& request);

  v1::SystemReport SystemInfo();

  // See jobs.h.
  Jobs& jobs();

  // See files.h.
  Files& files();

  // See stages.h.
  Stages& stages();

  // See held.h.
  Held& held();

  // See residents.h.
  Residents& residents();

  // See history.h.
  History& history();

 private:
  struct State;
  explicit Runner(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_H_
