#include "services/runner/live_resident.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/files/trail.h"
#include "services/jobs/live/job_folder.h"
#include "services/residents/directory.h"
#include "services/residents/remote_run.h"
#include "services/runner/execution.h"

namespace bailiff {

std::optional<absl::StatusOr<v1::RunResult>> RunInLiveResident(
    const Policy& policy, const std::string& workspace,
    const v1::RunRequest& request, RunOptions options) {
  jobs::Site site{.policy = policy, .host = Host::Current()};
  // The caller has its own part in these.
  if (!site.host.platform->has_mounts || request.resident().empty() ||
      request.ask_if_blocked() || request.keep_output() ||
      request.attach_resident() || policy.settings().has_audit() ||
      policy.settings().files().persistent_home()) {
    return std::nullopt;
  }
  site.workspace = RealPath(workspace).value_or("");
  site.workspace_id = Stat(site.workspace).value_or(FileInfo()).id;
  site.state_folder = FollowTrail(site.host.StateDirectory()).end;
  if (!jobs::JobFolder::Publishers(JoinPath(site.state_folder, "jobs"),
                                   site.group())
           .empty()) {
    return std::nullopt;
  }
  residents::Booking booking;
  const std::optional<PlannedRun> run =
      residents::Directory(std::move(site))
          .PlanIfLive(request, options.stop, booking);
  if (!run || run->plan.verdict() != v1::ALLOW ||
      !run->missing_program.empty() || options.stop.stop_requested()) {
    return std::nullopt;
  }
  return residents::Execute(std::move(booking), *run,
                            ExecutionFor(request, std::move(options)));
}

}  // namespace bailiff
