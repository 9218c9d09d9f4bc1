#ifndef BAILIFF_SERVICES_RESIDENTS_DIRECTORY_H_
#define BAILIFF_SERVICES_RESIDENTS_DIRECTORY_H_

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/plan.h"
#include "services/jobs/live/channel.h"
#include "services/jobs/live/site.h"
#include "services/residents/attachments.h"
#include "services/residents/wire.pb.h"

namespace bailiff::residents {

// What a resident's plan comes with.
struct Booking {
  Ticket ticket;
  // The connection that it came on.
  std::optional<jobs::Channel> channel;
};

// The residents of one owner and workspace, as their callers find them:
//
//   STATE/residents/GROUP/NAME.socket   where its supervisor listens
//   STATE/residents/GROUP/NAME.status   its `Belongings`, until it is stopped
//
// Commands see no part of the state folder.
class Directory {
 public:
  // `attachments` must outlive this.
  explicit Directory(jobs::Site site, std::string supervisor_program = "",
                     Attachments* attachments = nullptr);

  std::string SocketOf(const std::string& name) const;
  std::string StatusOf(const std::string& name) const;
  Identity identity() const;

  absl::Status CheckPlatform() const;

  // Of those that may be running, in order.
  std::vector<std::string> Names() const;

  // One call and its reply, unless that is an error.
  absl::StatusOr<Reply> Ask(const std::string& name, const Call& call,
                            const std::stop_token& stop) const;

  // Has the request's resident plan it, and starts that if need be.
  absl::StatusOr<PlannedRun> Plan(const v1::RunRequest& request,
                                  const PlanOptions& options,
                                  const std::stop_token& stop,
                                  Booking& booking) const;
  // Nothing unless it runs, is this site's, and has no error.
  std::optional<PlannedRun> PlanIfLive(const v1::RunRequest& request,
                                       const std::stop_token& stop,
                                       Booking& booking) const;

 private:
  absl::StatusOr<jobs::Channel> Connect(const std::string& name) const;
  absl::StatusOr<Reply> AskToPlan(const v1::RunRequest& request,
                                  const PlanOptions& options,
                                  const std::stop_token& stop,
                                  Booking& booking) const;
  // These two return what to tell the user, or "".
  absl::StatusOr<std::string> Start(const std::string& name, bool attached,
                                    const std::stop_token& stop) const;
  absl::StatusOr<std::string> Retire(const std::string& name,
                                     const Identity& other,
                                     const std::stop_token& stop) const;
  absl::Status MakeRoom() const;

  const jobs::Site site_;
  const std::string supervisor_program_;
  Attachments* const attachments_;
  const std::string folder_;
};

// What would be lost with it, in words. Empty if nothing.
std::string DescribeBelongings(const v1::Resident& resident);

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_DIRECTORY_H_
