#include "services/jobs/live/supervisor_process.h"

#include <utility>

#include "base/status_macros.h"
#include "services/jobs/live/live_job.h"

namespace bailiff::jobs {

Order OrderFor(const Site& site) {
  Order order;
  order.set_policy(site.policy.Serialize());
  for (const auto& [name, value] : site.host.environment) {
    order.add_host_environment(name);
    order.add_host_environment(value);
  }
  order.set_host_home(site.host.home);
  order.set_workspace(site.workspace);
  order.set_workspace_device(site.workspace_id.device);
  order.set_workspace_inode(site.workspace_id.inode);
  order.set_owner_key(site.owner_key);
  return order;
}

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
