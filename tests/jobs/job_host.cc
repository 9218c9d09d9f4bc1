// A host for the tests, and the supervisor of their detached jobs.
//
//   job_host ROOT (attached|detached) REQUEST_ID COMMAND
//            (none|host|supervisor) MICROSECONDS
//
// It starts the job, prints its id, waits for the end and prints how many
// microseconds all that took. Meanwhile it kills the victim, at the time given.

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/status_macros.h"
#include "runner/engine/engine.h"
#include "services/jobs/live/supervisor_process.h"
#include "services/jobs/options.h"
#include "services/jobs/supervisor/supervisor.h"

namespace bailiff {
namespace {

// This process adopts its orphans, so a supervisor is among its children.
void KillOwnSupervisors() {
  const auto threads = ListDirectory("/proc/self/task");
  for (const DirectoryEntry& thread : *threads) {
    const std::string children =
        ReadFile("/proc/self/task/" + thread.name + "/children", 4096)
            .value_or("");
    for (const absl::string_view child :
         absl::StrSplit(children, ' ', absl::SkipEmpty())) {
      const std::string argv =
          ReadFile(absl::StrCat("/proc/", child, "/cmdline"), 4096)
              .value_or("");
      if (absl::StrContains(argv, bailiff::jobs::kSupervisorSubcommand)) {
        kill(std::stoi(std::string(child)), SIGKILL);
      }
    }
  }
}

absl::Status HostOneJob(const std::vector<std::string>& arguments) {
  const std::string& root = arguments[1];
  const Host host{{{"PATH", "/usr/bin:/bin"}}, root + "/home"};
  ASSIGN_OR_RETURN(const Policy policy,
                   Policy::Parse("version: 1 default_verdict: ALLOW "
                                 "jobs { keep_jobs: 1000 }"));
  ASSIGN_OR_RETURN(auto scope, Scope::Create(policy, host, root + "/ws"));
  ASSIGN_OR_RETURN(const auto engine, Engine::Create(std::move(scope), {}));
  Jobs jobs({.engine = engine.get(), .supervisor_program = arguments[0]});

  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const absl::Time start = absl::Now();
  const std::jthread killer([&] {
    absl::SleepFor(absl::Microseconds(std::stoll(arguments[6])));
    if (arguments[5] == "host") kill(getpid(), SIGKILL);
    if (arguments[5] == "supervisor") KillOwnSupervisors();
  });
  v1::StartJobRequest request;
  request.set_detached(arguments[2] == "detached");
  request.set_request_id(arguments[3]);
  request.mutable_run()->set_command(arguments[4]);
  ASSIGN_OR_RETURN(const auto started, jobs.StartJob(request));
  std::cout << started.job().id() << '\n' << std::flush;
  v1::WaitJobRequest wait;
  wait.set_job_id(started.job().id());
  RETURN_IF_ERROR(jobs.WaitJob(wait).status());
  std::cout << absl::ToInt64Microseconds(absl::Now() - start) << '\n';
  return absl::OkStatus();
}

}  // namespace
}  // namespace bailiff

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  if (argc != 7) return bailiff::SupervisorMain();
  const absl::Status status = bailiff::HostOneJob(arguments);
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
