// job stop and job remove.

#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/jobs/job_flags.h"
#include "cli/report.h"
#include "cli/subcommands.h"

namespace bailiff::cli {

absl::StatusOr<int> JobStopCommand(Flags& flags) {
  JobFlags job(
      flags,
      "It returns once the job has ended and its ports are free. Stopping a\n"
      "finished job is harmless.");
  bool json = false;
  flags.Switch("--json", "Print the job as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const v1::StopJobResponse response,
                   job.jobs().StopJob(job.NewRequest<v1::StopJobRequest>()));
  if (json) {
    RETURN_IF_ERROR(PrintJson(response.job()));
    return 0;
  }
  for (const std::string& note : RenderHeld(HeldOf(response.job())))
    SayRendered(note);
  return 0;
}

absl::StatusOr<int> JobRemoveCommand(Flags& flags) {
  JobFlags job(flags, "Its request id can then start a new job.");
  RETURN_IF_ERROR(flags.Parse());
  RETURN_IF_ERROR(
      job.jobs().RemoveJob(job.NewRequest<v1::RemoveJobRequest>()).status());
  return 0;
}

}  // namespace bailiff::cli
