#ifndef BAILIFF_SERVICES_JOBS_TRACKER_H_
#define BAILIFF_SERVICES_JOBS_TRACKER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "services/jobs/live/job_folder.h"
#include "services/jobs/live/live_job.h"
#include "services/jobs/live/wire.pb.h"
#include "services/jobs/options.h"

namespace bailiff::jobs {

// How long a keeper has to answer before it is marked unresponsive.
inline constexpr absl::Duration kPatience = absl::Seconds(2);

// Finds out what is true of one owner's jobs, and brings their records up to
// date. Keepers never write to the store: whoever looks at a job does, so a
// host's own store serves detached jobs too. Safe to share between threads.
class Tracker {
 public:
  explicit Tracker(const Jobs::Options& options);

  const std::string& owner() const { return options_.owner_key; }
  const std::string& directory() const { return directory_; }
  JobStore& store() { return *store_; }
  JobFolder FolderOf(const std::string& id) const { return {directory_, id}; }
  void Report(const absl::Status& trouble) const;

  // The jobs that this process keeps. One without a folder stays until its
  // record goes, since it holds the output.
  void AddLocal(const std::string& id, std::shared_ptr<LiveJob> job);
  void DropLocal(const std::string& id);
  // Of those that publish a port.
  std::vector<ports::PortClaim> LocalClaims();

  // The error for an unknown id lists the live jobs.
  absl::StatusOr<v1::JobRecord> Find(const std::string& id,
                                     const std::stop_token& stop);
  absl::StatusOr<std::vector<v1::JobRecord>> LiveRecords();

  // Those below that take a record also update it.

  absl::StatusOr<JobStatus> Observe(v1::JobRecord& record,
                                    const std::stop_token& stop,
                                    absl::Duration patience = kPatience);
  // The jobs that are still live, by id.
  absl::StatusOr<std::map<std::string, JobStatus>> ObserveLive(
      const std::stop_token& stop);
  // The status at the milestone or, failing that, at the deadline.
  absl::StatusOr<JobStatus> Await(v1::JobRecord& record,
                                  const Milestone& milestone,
                                  absl::Time deadline,
                                  const std::stop_token& stop);
  // For a call that needs the job running. It is sent at most once.
  absl::StatusOr<Reply> Command(v1::JobRecord& record, const Call& call,
                                const std::stop_token& stop);
  absl::StatusOr<JobStatus> Stop(v1::JobRecord& record,
                                 const std::stop_token& stop);

  // The range must lie within the stream's total.
  absl::StatusOr<std::string> Read(const std::string& id, v1::Stream stream,
                                   uint64_t offset, size_t size);
  // Of a terminal that has ended. Empty if its keeper left none.
  std::optional<LastScreen> ScreenOf(const std::string& id);
  absl::Status Remove(const std::string& id);

 private:
  std::shared_ptr<LiveJob> Local(const std::string& id);
  // NotFound if the keeper is gone, and Unavailable if it went in mid-call.
  absl::StatusOr<Reply> Exchange(const std::string& id, const Call& call,
                                 absl::Time deadline,
                                 const std::stop_token& stop);
  // DeadlineExceeded if the keeper lives and has not answered.
  absl::StatusOr<JobStatus> Inquire(v1::JobRecord& record, const Call& call,
                                    absl::Time deadline,
                                    const std::stop_token& stop);
  absl::StatusOr<JobStatus> FromFiles(const v1::JobRecord& record);
  absl::StatusOr<JobStatus> AfterKeeper(v1::JobRecord& record,
                                        const std::stop_token& stop);
  absl::Status AskHostAboutLoss(v1::Job& job, const std::stop_token& stop);
  JobStatus Settle(v1::JobRecord& record, JobStatus seen);
  absl::Status Advance(v1::JobRecord& record, const v1::Job& job);
  absl::Status Evict(const v1::JobRecord& latest);

  const Jobs::Options& options_;
  const std::string directory_;
  const std::shared_ptr<JobStore> store_;
  // Held while a record advances and retention follows, so that whoever sees a
  // job's end sees both.
  std::mutex settle_mutex_;
  std::mutex local_mutex_;
  std::map<std::string, std::shared_ptr<LiveJob>> local_;
};

// The job as callers get it, with its elapsed time.
v1::Job Presented(v1::Job job);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_TRACKER_H_
