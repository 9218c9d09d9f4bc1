#ifndef BAILIFF_SERVICES_JOBS_JOBS_H_
#define BAILIFF_SERVICES_JOBS_JOBS_H_

// Commands that run in the background, under the same policy and in the same
// sandbox as any run.
//
//   bailiff::v1::StartJobRequest start;
//   start.mutable_run()->set_command("npm run dev");
//   start.set_detached(true);
//   auto started = runner.jobs().StartJob(start);
//
// proto/bailiff/v1/job.proto describes each operation, and docs/jobs.md the
// whole.

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "bailiff/v1/job.pb.h"
#include "runner/callbacks.h"
#include "services/jobs/job_store.h"

namespace bailiff {

class Engine;

// The first argument with which `supervisor_program` is started.
inline constexpr char kSupervisorSubcommand[] = "__supervise";

// Gets events in order, one call at a time. An error ends the subscription.
using JobListener = std::function<absl::Status(const v1::JobEvent&)>;

// Says what became of a job whose supervisor is gone. It returns the same job
// with a final state and, if it likes, a result. Any other answer is reported
// to `diagnostics`, and the job is UNKNOWN_OUTCOME.
using LostJobCallback =
    std::function<absl::StatusOr<v1::Job>(const v1::Job&, std::stop_token)>;

// Events flow until this is destroyed, which waits for no listener: a call
// that is under way is left to finish alone. It may outlive its `Jobs`.
class Subscription {
 public:
  virtual ~Subscription() = default;

  // Waits for the subscription's end, which is OK after the FINISHED event of
  // the one job that it follows.
  virtual absl::Status Wait(std::stop_token stop) = 0;
};

// One owner's jobs. Every method may be called from any thread. A token cancels
// the call and leaves the job alone. An unknown id is NotFound.
class Jobs {
 public:
  struct Options {
    // Must outlive this. Without one, everything works but `StartJob`.
    Engine* engine = nullptr;
    // Only without an engine, whose host says where it is. Default this
    // process's.
    std::string state_directory;
    std::string owner_key;
    // The `bailiff` program. Detached jobs need it.
    std::string supervisor_program;
    // Takes every record, in place of Bailiff's own stores.
    std::shared_ptr<JobStore> job_store;
    // Answers for the detached jobs that this starts or is asked about.
    ApprovalCallback approve;
    LostJobCallback settle_lost;
    DiagnosticsCallback diagnostics;
    // For one call of `job_store`, `settle_lost` or a listener.
    absl::Duration callback_timeout = absl::Seconds(30);
  };

  // Opens nothing and starts no thread.
  explicit Jobs(Options options);
  ~Jobs();

  // Cancels every call and subscription, stops the attached jobs, and returns
  // once they are gone. Later calls fail. The destructor calls it.
  void Shutdown();

  // A request id that was used for another command is AlreadyExists. With the
  // policy's `max_running` reached, it is ResourceExhausted.
  absl::StatusOr<v1::StartJobResponse> StartJob(
      const v1::StartJobRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::GetJobResponse> GetJob(const v1::GetJobRequest& request,
                                            std::stop_token stop = {});
  absl::StatusOr<v1::WaitJobResponse> WaitJob(const v1::WaitJobRequest& request,
                                              std::stop_token stop = {});
  absl::StatusOr<v1::ListJobsResponse> ListJobs(
      const v1::ListJobsRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::StopJobResponse> StopJob(const v1::StopJobRequest& request,
                                              std::stop_token stop = {});
  absl::StatusOr<v1::RemoveJobResponse> RemoveJob(
      const v1::RemoveJobRequest& request, std::stop_token stop = {});

  absl::StatusOr<v1::ReadOutputResponse> ReadOutput(
      const v1::ReadOutputRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::TailResponse> Tail(const v1::TailRequest& request,
                                        std::stop_token stop = {});
  absl::StatusOr<v1::WriteInputResponse> WriteInput(
      const v1::WriteInputRequest& request, std::stop_token stop = {});

  absl::StatusOr<v1::ResizeTerminalResponse> ResizeTerminal(
      const v1::ResizeTerminalRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::InterruptTerminalResponse> InterruptTerminal(
      const v1::InterruptTerminalRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::CloseTerminalResponse> CloseTerminal(
      const v1::CloseTerminalRequest& request, std::stop_token stop = {});

  // The listener is called on other threads, perhaps before this returns. One
  // that fails, stalls or falls too far behind is dropped and reported to
  // `diagnostics`. A sequence that cannot be resumed from is OutOfRange.
  absl::StatusOr<std::unique_ptr<Subscription>> Subscribe(
      const v1::SubscribeRequest& request, JobListener listener,
      std::stop_token stop = {});

  absl::StatusOr<v1::WaitForPortResponse> WaitForPort(
      const v1::WaitForPortRequest& request, std::stop_token stop = {});
  absl::StatusOr<v1::CheckPortResponse> CheckPort(
      const v1::CheckPortRequest& request, std::stop_token stop = {});

  // The host's ports that the owner's running jobs in this workspace have
  // published. With none, it costs one system call.
  std::vector<uint32_t> SiblingPorts();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_JOBS_JOBS_H_
