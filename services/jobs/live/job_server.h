#ifndef BAILIFF_SERVICES_JOBS_LIVE_JOB_SERVER_H_
#define BAILIFF_SERVICES_JOBS_LIVE_JOB_SERVER_H_

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "services/jobs/live/channel.h"
#include "services/jobs/live/live_job.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {

// Answers other processes' calls on a job's socket, from one thread that sleeps
// until there is one.
class JobServer {
 public:
  // Takes over the connection of a host that offers to answer questions, and
  // sends the reply.
  using Attendance = std::function<void(Channel)>;

  // The job must have a folder.
  static absl::StatusOr<std::unique_ptr<JobServer>> Start(
      std::shared_ptr<LiveJob> job, Attendance attendance = nullptr);
  // First tells those who wait, if the job has ended.
  ~JobServer();

 private:
  struct Caller {
    Channel channel;
    std::optional<Call> call;
  };

  JobServer(std::shared_ptr<LiveJob> job, Attendance attendance,
            ChannelListener listener, Doorbell doorbell);

  void Loop(const std::stop_token& stop);
  // False once nothing more is owed to the caller.
  bool Advance(Caller& caller, bool readable);

  const std::shared_ptr<LiveJob> job_;
  const Attendance attendance_;
  ChannelListener listener_;
  const Doorbell doorbell_;
  std::vector<Caller> callers_;
  std::stop_source stop_;
  std::thread thread_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_JOB_SERVER_H_
