#ifndef BAILIFF_SERVICES_JOBS_LIVE_JOB_FOLDER_H_
#define BAILIFF_SERVICES_JOBS_LIVE_JOB_FOLDER_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "services/jobs/live/output_order.h"
#include "services/jobs/live/wire.pb.h"

namespace bailiff::jobs {

// Twelve random hexadecimal digits.
std::string RandomId();
bool IsJobId(absl::string_view text);

// A job's files, which its keeper writes and any process of the user may read:
//
//   JOBS/output/ID/stdout, stderr   exact bytes
//   JOBS/output/ID/order            as output_order.h describes
//   JOBS/output/ID/screen           a LastScreen, once a terminal has ended
//   JOBS/output/ID/status           a JobStatus, from the start and the end
//   JOBS/output/ID/socket           where the keeper listens
//   JOBS/ports/GROUP/ID             an empty mark, while it publishes a port
//
// The socket is the keeper's identity. The kernel closes it when that process
// dies, and no other can take it over, whatever its pid and after any reboot.
class JobFolder {
 public:
  JobFolder(std::string jobs_directory, std::string id)
      : jobs_directory_(std::move(jobs_directory)), id_(std::move(id)) {}

  // The jobs of a group that have a mark. Some may be dead.
  static std::vector<JobFolder> Publishers(const std::string& jobs_directory,
                                           const std::string& group);

  // Also sets aside room for the last status, in case the disk fills.
  absl::Status Create() const;
  absl::Status Remove() const;

  const std::string& id() const { return id_; }
  std::string socket() const { return File("socket"); }
  std::string output(v1::Stream stream) const {
    if (stream == kTurnLog) return File("order");
    return File(stream == v1::STDERR ? "stderr" : "stdout");
  }

  absl::Status WriteStatus(const JobStatus& status) const;
  // NotFound if there is none, or none that can be understood.
  absl::StatusOr<JobStatus> ReadStatus() const;

  absl::Status WriteScreen(const LastScreen& screen) const;
  std::optional<LastScreen> ReadScreen() const;

  absl::Status MarkPublisher(const std::string& group) const;
  void UnmarkPublisher(const std::string& group) const;

 private:
  std::string path() const;
  std::string File(absl::string_view name) const;

  std::string jobs_directory_;
  std::string id_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_JOB_FOLDER_H_
