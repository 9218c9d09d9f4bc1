#include "services/jobs/supervisor_process.h"

#include <utility>

#include "base/status_macros.h"
#include "services/jobs/live/live_job.h"

namespace bailiff::jobs {

absl::StatusOr<Channel> StartSupervisor(const std::string& program,
                                        const Order& order, const Handle& temp,
                                        absl::Time deadline,
                                        const std::stop_token& stop) {
  ASSIGN_OR_RETURN(auto ends, Channel::SocketPair());
  ASSIGN_OR_RETURN(const auto reap,
                   SpawnSupervisor(program, ends.second, temp));
  ends.second.Close();
  Channel channel(std::move(ends.first));
  Reply reply;
  absl::Status status = channel.Send(order, deadline, stop);
  if (status.ok()) status = channel.Receive(reply, deadline, stop);
  reap();
  if (absl::IsCancelled(status)) return status;
  if (!status.ok()) {
    return absl::UnavailableError(absl::StrCat(
        "the supervisor ", program, " did not get ready (", status.message(),
        "): it must be the bailiff program of this release"));
  }
  RETURN_IF_ERROR(ErrorOf(reply));
  return channel;
}

}  // namespace bailiff::jobs
