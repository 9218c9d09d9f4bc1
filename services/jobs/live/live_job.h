#ifndef BAILIFF_SERVICES_JOBS_LIVE_LIVE_JOB_H_
#define BAILIFF_SERVICES_JOBS_LIVE_LIVE_JOB_H_

#include <array>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "runner/engine/engine.h"
#include "services/jobs/live/job_folder.h"
#include "services/jobs/live/job_input.h"
#include "services/jobs/live/job_screen.h"
#include "services/jobs/live/output_order.h"
#include "services/jobs/live/record_masker.h"
#include "services/jobs/live/wire.pb.h"

namespace bailiff::jobs {

Reply ReplyWith(const absl::Status& status);
absl::Status ErrorOf(const Reply& reply);

// One job in the process that runs it, attached or detached alike. Safe to
// share between threads.
class LiveJob {
 public:
  // Without a folder, the output stays in memory. Nothing starts yet.
  static absl::StatusOr<std::shared_ptr<LiveJob>> Create(
      Assignment assignment, std::optional<JobFolder> folder);

  struct Hooks {
    std::function<void()> started;
    // Sees the result before it is kept.
    std::function<void(v1::RunResult&)> amend;
    // In place of the engine, for a job with a resident's ticket.
    std::function<absl::StatusOr<v1::RunResult>(const std::string& ticket,
                                                const PlannedRun&, Execution)>
        in_resident;
  };

  // Runs the job on this thread, to its end.
  void Run(Engine& engine, const Hooks& hooks = {});
  // In place of `Run`, for a job that could not be recorded.
  void Abandon();
  // In place of `Run`, for a recorded job that cannot be run.
  void Fail(const absl::Status& why);

  // `on_change` must be quick, and must not call back.
  void SetObserver(std::function<void()> on_change);

  bool Reached(const Milestone& milestone);
  absl::Status Await(const Milestone& milestone, absl::Time deadline,
                     const std::stop_token& stop);

  // Does what the call asks, without waiting, and gives the status.
  Reply Serve(const Call& call);

  // Empty unless the job is running.
  ports::PortClaim claim();
  const std::optional<JobFolder>& folder() const { return folder_; }
  // Of a job without a folder. The range must have been written.
  std::string ReadFromMemory(v1::Stream stream, uint64_t offset, size_t size);
  // Of a terminal without a folder, once it has ended.
  std::optional<LastScreen> last_screen();

 private:
  struct StreamLog {
    Handle file;
    std::deque<char> memory;
  };

  LiveJob(Assignment assignment, std::optional<JobFolder> folder);

  StreamLog& log(v1::Stream stream) {
    return logs_[stream == kTurnLog ? 2 : stream == v1::STDERR ? 1 : 0];
  }
  Input ChooseInput();
  void OnStarted(StartedRun started);
  absl::Status OnOutput(v1::Stream stream, absl::string_view bytes);
  absl::Status Store(v1::Stream stream, absl::string_view bytes);
  void OnHeld(std::vector<v1::Quarantined> held);
  void Finish(v1::RunResult result);
  void KeepScreen();
  void SaveLastStatus(JobStatus last);
  JobStatus Snapshot();
  void Publish(JobStatus status);

  // These need `mutex_`.
  bool ReachedLocked(const Milestone& milestone) const;
  absl::Status Act(const Call& call, Reply& reply);
  absl::Status UseScreen(const Call& call, Reply& reply);
  void Notify();

  const std::optional<JobFolder> folder_;
  // Only the thread in `Run` uses these five.
  OutputOrder order_;
  uint64_t most_turns_ = 0;
  Assignment assignment_;
  std::optional<RecordMasker> masker_;
  std::map<std::string, v1::Quarantined> masked_held_;
  std::stop_source stop_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::function<void()> on_change_;
  JobStatus status_;
  std::array<StreamLog, 3> logs_;
  std::unique_ptr<JobScreen> screen_;
  std::optional<LastScreen> last_screen_;
  std::unique_ptr<JobInput> input_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_LIVE_JOB_H_
