#ifndef BAILIFF_JOBS_H_
#define BAILIFF_JOBS_H_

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

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/job.pb.h"

namespace bailiff {

// Gets events in order, one call at a time. An error ends the subscription.
using JobListener = std::function<absl::Status(const v1::JobEvent&)>;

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
  // A host gets it from `Runner::jobs`.
  struct Options;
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

  absl::StatusOr<v1::InteractResponse> Interact(
      const v1::InteractRequest& request, std::stop_token stop = {});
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

inline bool IsFinal(v1::Job::State state) {
  return state >= v1::Job::SUCCEEDED;
}

// Where job records are kept. A host may implement it. Methods are called from
// many threads and must not throw. Each is atomic, and what it acknowledges is
// kept. No method sees another owner's records.
class JobStore {
 public:
  // A place in the order of creation.
  struct Position {
    static Position Of(const v1::Job& job) {
      return {job.created_us(), job.id()};
    }
    auto operator<=>(const Position&) const = default;

    int64_t created_us = 0;
    std::string id;
  };

  enum class Selection : uint8_t {
    // These two by `Position`, greatest first.
    kAll,
    kLive,
    // By `ended_us`, least first.
    kFinished,
  };

  struct Query {
    Selection selection = Selection::kAll;
    // Only records with a lesser position. Never set with `kFinished`.
    std::optional<Position> before;
    size_t limit = 0;
  };

  virtual ~JobStore() = default;

  // Adds the record and returns it. If the owner has one with the same,
  // non-empty `job.request_id`, returns that one and adds nothing. Otherwise,
  // with `max_live` of the owner's records not final, it is ResourceExhausted.
  virtual absl::StatusOr<v1::JobRecord> Insert(const v1::JobRecord& record,
                                               uint64_t max_live) = 0;

  // Both are NotFound if there is none.
  virtual absl::StatusOr<v1::JobRecord> Get(const std::string& owner,
                                            const std::string& id) = 0;
  virtual absl::StatusOr<v1::JobRecord> FindRequest(
      const std::string& owner, const std::string& request_id) = 0;

  // Replaces the record whose revision is one less than this one's. Aborted if
  // there is none, because another writer came first.
  virtual absl::Status Update(const v1::JobRecord& record) = 0;

  // Removing a record that is not there succeeds.
  virtual absl::Status Remove(const std::string& owner,
                              const std::string& id) = 0;

  virtual absl::StatusOr<std::vector<v1::JobRecord>> List(
      const std::string& owner, const Query& query) = 0;

  // One for each state that has records. `output_bytes` sums their
  // `stdout_bytes` and `stderr_bytes`.
  virtual absl::StatusOr<std::vector<v1::JobTotal>> Totals(
      const std::string& owner) = 0;
};

std::shared_ptr<JobStore> NewMemoryJobStore();

// Opens or makes "jobs.db" in `folder`, which only this user may enter. Many
// processes can share it.
absl::StatusOr<std::shared_ptr<JobStore>> OpenSqliteJobStore(
    const std::string& folder);

}  // namespace bailiff

#endif  // BAILIFF_JOBS_H_
