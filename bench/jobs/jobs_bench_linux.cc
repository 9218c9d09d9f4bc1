// What idle detached jobs cost, and how a page of the list scales.
//
//   jobs_bench [JOBS [BAILIFF]]
//
// JOBS is 500 by default. BAILIFF is the program to use as the supervisor, by
// default this one.

#include <sys/prctl.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/status_macros.h"
#include "runner/engine/engine.h"
#include "services/jobs/live/supervisor_process.h"
#include "services/jobs/options.h"
#include "services/jobs/supervisor/supervisor.h"

namespace bailiff {
namespace {

constexpr absl::Duration kIdleTime = absl::Seconds(5);

std::string ProcFile(const std::string& path) {
  return ReadFile(path, 1 << 20).value_or("");
}

// The number after a line's label, as in "Pss:   12 kB".
int64_t Field(const std::string& text, const std::string& label) {
  const size_t place = text.find("\n" + label + ":");
  if (place == std::string::npos) return 0;
  return std::strtoll(text.c_str() + place + label.size() + 2, nullptr, 10);
}

struct Cost {
  int64_t processes = 0;
  int64_t own_kb = 0;
  int64_t command_kb = 0;
  int64_t switches = 0;
};

// This process adopts the supervisors, so its tree is everything.
void AddTree(const std::string& pid, Cost& cost) {
  const std::string proc = "/proc/" + pid;
  const bool command = ProcFile(proc + "/comm") == "sleep\n";
  (command ? cost.command_kb : cost.own_kb) +=
      Field(ProcFile(proc + "/smaps_rollup"), "Pss");
  ++cost.processes;
  const auto threads = ListDirectory(proc + "/task");
  if (!threads.ok()) return;
  for (const DirectoryEntry& thread : *threads) {
    const std::string task = proc + "/task/" + thread.name;
    if (pid != "self" || thread.name != ReadLink("/proc/self").value_or("")) {
      const std::string status = ProcFile(task + "/status");
      cost.switches += Field(status, "voluntary_ctxt_switches") +
                       Field(status, "nonvoluntary_ctxt_switches");
    }
    const std::vector<std::string> children =
        absl::StrSplit(ProcFile(task + "/children"), ' ', absl::SkipEmpty());
    for (const std::string& child : children) AddTree(child, cost);
  }
}

Cost CostOfTree() {
  Cost cost;
  AddTree("self", cost);
  return cost;
}

absl::Status StartAndMeasure(Jobs& jobs, int count,
                             std::vector<std::string>& ids) {
  v1::StartJobRequest request;
  request.set_detached(true);
  request.mutable_run()->add_argv("sleep");
  request.mutable_run()->add_argv("1800");
  const absl::Time start = absl::Now();
  while (std::ssize(ids) < count) {
    ASSIGN_OR_RETURN(const auto started, jobs.StartJob(request));
    if (started.job().state() != v1::Job::RUNNING) {
      return absl::InternalError(started.DebugString());
    }
    ids.push_back(started.job().id());
  }
  const double start_ms = absl::ToDoubleMilliseconds(absl::Now() - start);
  absl::SleepFor(absl::Seconds(2));
  const Cost before = CostOfTree();
  absl::SleepFor(kIdleTime);
  const Cost after = CostOfTree();
  std::cout << absl::StrFormat(
      "%d idle jobs in %d processes, started in %.1f ms each\n"
      "  PSS for each job: %d KiB for Bailiff (the host included), %d KiB for "
      "sleep\n"
      "  wake-ups of all their threads in %s: %d\n",
      count, after.processes, start_ms / count, after.own_kb / count,
      after.command_kb / count, absl::FormatDuration(kIdleTime),
      after.switches - before.switches);
  return absl::OkStatus();
}

absl::Status MeasureIdleJobs(const std::string& root, int count,
                             const std::string& supervisor) {
  RETURN_IF_ERROR(MakePrivateDirectories(root + "/ws"));
  const Host host{{{"PATH", "/usr/bin:/bin"}}, root + "/home"};
  ASSIGN_OR_RETURN(const Policy policy,
                   Policy::Parse(absl::StrCat(
                       "version: 1 extends: 'builtin:dev' jobs { max_running: ",
                       count, " }")));
  ASSIGN_OR_RETURN(auto scope, Scope::Create(policy, host, root + "/ws"));
  ASSIGN_OR_RETURN(const auto engine, Engine::Create(std::move(scope), {}));
  Jobs jobs({.engine = engine.get(), .supervisor_program = supervisor});
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::vector<std::string> ids;
  absl::Status status = StartAndMeasure(jobs, count, ids);
  for (const std::string& id : ids) {
    v1::StopJobRequest stop;
    stop.set_job_id(id);
    status.Update(jobs.StopJob(stop).status());
  }
  return status;
}

absl::StatusOr<double> MedianPageUs(Jobs& jobs, const std::string& cursor) {
  v1::ListJobsRequest request;
  request.set_cursor(cursor);
  std::vector<double> times(501);
  for (double& time : times) {
    const absl::Time start = absl::Now();
    RETURN_IF_ERROR(jobs.ListJobs(request).status());
    time = absl::ToDoubleMicroseconds(absl::Now() - start);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

absl::Status MeasurePages(const std::string& state) {
  ASSIGN_OR_RETURN(const auto store, OpenSqliteJobStore(state + "/jobs"));
  Jobs jobs({.state_directory = state});
  v1::JobRecord record;
  record.set_revision(1);
  v1::Job& job = *record.mutable_job();
  job.set_state(v1::Job::SUCCEEDED);
  job.set_label("npm");
  job.set_command("npm test");
  job.set_last_line("Tests: 120 passed, 120 total");
  int records = 0;
  for (const int size : {1'000, 10'000}) {
    for (; records < size; ++records) {
      job.set_id(absl::StrFormat("%012x", records));
      job.set_created_us(records);
      RETURN_IF_ERROR(store->Insert(record, 1).status());
    }
    v1::ListJobsRequest skip;
    skip.set_page_size(size / 10);
    for (int page = 0; page < 9; ++page) {
      ASSIGN_OR_RETURN(const auto skipped, jobs.ListJobs(skip));
      skip.set_cursor(skipped.next_cursor());
    }
    ASSIGN_OR_RETURN(const double first, MedianPageUs(jobs, ""));
    ASSIGN_OR_RETURN(const double late, MedianPageUs(jobs, skip.cursor()));
    std::cout << absl::StrFormat(
        "%d records, a page of 50 with totals: %.0f us for the first, %.0f us "
        "nine tenths in\n",
        size, first, late);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace bailiff

int main(int argc, char** argv) {
  if (argc == 2 &&
      std::string(argv[1]) == bailiff::jobs::kSupervisorSubcommand) {
    return bailiff::SupervisorMain();
  }
  int count = 500;
  std::string root = "/var/tmp/bailiff-bench-XXXXXX";
  if ((argc > 1 && (!absl::SimpleAtoi(argv[1], &count) || count < 1)) ||
      mkdtemp(root.data()) == nullptr) {
    std::cerr << "usage: jobs_bench [JOBS [BAILIFF]], with /var/tmp writable\n";
    return 2;
  }
  absl::Status status = bailiff::MeasureIdleJobs(
      root, count,
      argc > 2 ? argv[2] : bailiff::RealPath("/proc/self/exe").value_or(""));
  status.Update(bailiff::MeasurePages(root + "/pages"));
  std::error_code ignored;
  std::filesystem::remove_all(root, ignored);
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
