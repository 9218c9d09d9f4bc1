#include <optional>
#include <stop_token>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/console/units.h"
#include "cli/exit_status.h"
#include "cli/jobs/job_flags.h"
#include "cli/report.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

constexpr char kJobWaitFooter[] =
    R"(Exit status: what run would have given, or 124 if the wait expires, which
leaves the job running. With --port it is 0 only once the job listens there.)";

struct WaitSettings {
  std::optional<uint64_t> port;
  std::optional<uint64_t> timeout;
  bool json = false;
};

absl::StatusOr<int> AwaitEnd(JobFlags& job, const WaitSettings& settings,
                             const std::stop_token& stop) {
  auto request = job.NewRequest<v1::WaitJobRequest>();
  if (settings.timeout) request.set_timeout_ms(*settings.timeout);
  ASSIGN_OR_RETURN(const v1::WaitJobResponse response,
                   job.jobs().WaitJob(request, stop));
  if (settings.json) {
    RETURN_IF_ERROR(PrintJson(response));
  } else if (response.timed_out()) {
    Say(absl::StrCat("the wait expired, and job ", job.id(), " goes on"));
  } else {
    SayJobEnd(response.job());
  }
  return response.timed_out() ? kExitTimedOut
                              : ExitStatusOf(response.job().result());
}

absl::StatusOr<int> AwaitPort(JobFlags& job, const WaitSettings& settings,
                              const std::stop_token& stop) {
  auto request = job.NewRequest<v1::WaitForPortRequest>();
  request.set_port(*settings.port);
  if (settings.timeout) request.set_timeout_ms(*settings.timeout);
  ASSIGN_OR_RETURN(const v1::WaitForPortResponse response,
                   job.jobs().WaitForPort(request, stop));
  if (settings.json) {
    RETURN_IF_ERROR(PrintJson(response));
  } else if (response.timed_out()) {
    Say(absl::StrCat("the wait expired, and job ", job.id(),
                     " does not listen on port ", request.port()));
  } else if (!response.ready()) {
    SayJobEnd(response.job());
    Say(absl::StrCat("job ", job.id(),
                     " has ended, and does not listen on port ",
                     request.port()));
  } else if (response.port().host() == 0 && response.job().resident().empty()) {
    Say(absl::StrCat("the job listens on port ", request.port(),
                     ", but only inside its sandbox. To publish it, add: "
                     "network { listen_port: ",
                     request.port(), " }"));
  }
  if (response.ready()) return 0;
  if (response.timed_out()) return kExitTimedOut;
  // A job that succeeded without listening is still not ready.
  const int status = ExitStatusOf(response.job().result());
  return status != 0 ? status : 1;
}

}  // namespace

absl::StatusOr<int> JobWaitCommand(Flags& flags) {
  JobFlags job(flags, kJobWaitFooter);
  WaitSettings settings;
  flags.Number(
      {"--port", "N", "Wait until the job's own processes listen on N"},
      ParseShortNumber, settings.port);
  flags.Number(
      {"--timeout", "TIME", "Give up after this long (default: never)"},
      ParseMilliseconds, settings.timeout);
  flags.Switch("--json", "Print the answer as JSON", settings.json);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  absl::StatusOr<int> status = settings.port
                                   ? AwaitPort(job, settings, signals.token())
                                   : AwaitEnd(job, settings, signals.token());
  return !status.ok() && signals.token().stop_requested() ? kExitCancelled
                                                          : status;
}

}  // namespace bailiff::cli
