// Times the decisions behind a run, without a sandbox: finding a program,
// judging a variable, and judging an exec. Usage: judge_bench WORKSPACE

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "base/path.h"
#include "base/status_macros.h"
#include "policy/guard/exec_judge.h"
#include "policy/planner/planner.h"

namespace bailiff {
namespace {

constexpr int kSamples = 5000;

template <typename Work>
void Report(const char* name, Work work) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> micros(kSamples);
  for (double& sample : micros) {
    const Clock::time_point start = Clock::now();
    work();
    sample =
        std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }
  std::ranges::sort(micros);
  std::printf("%-36s %8.2f %8.2f\n", name, micros[kSamples / 2],
              micros[kSamples * 99 / 100]);
}

absl::Status ReportExec(const char* name, ExecJudge& judge,
                        std::vector<std::string> argv) {
  ExecAttempt attempt{.argv = std::move(argv), .working_directory = "/"};
  ExecFile& file = attempt.files.emplace_back();
  file.path = JoinPath("/usr/bin", attempt.argv[0]);
  ASSIGN_OR_RETURN(file.real_path, RealPath(file.path));
  ASSIGN_OR_RETURN(file.info, Stat(file.path));
  if (judge.Judge(attempt).verdict != v1::ALLOW) {
    return absl::InternalError(file.path + " was not allowed");
  }
  Report(name, [&] {
    ++attempt.pid;
    judge.Judge(attempt);
  });
  return absl::OkStatus();
}

absl::Status Measure(const std::string& workspace) {
  ASSIGN_OR_RETURN(const Policy policy, Policy::Load("builtin:dev"));
  const Host host = Host::Current();
  ASSIGN_OR_RETURN(const auto scope, Scope::Create(policy, host, workspace));
  v1::RunRequest request;
  request.add_argv("make");
  ASSIGN_OR_RETURN(const PlannedRun run,
                   PlanRequest(*scope, request, {.guarded = true}));

  std::printf("%-36s %8s %8s\n", "microseconds", "median", "99%");
  Report("make a program finder", [&] {
    ProgramFinder::Create(policy, host, scope->files).IgnoreError();
  });
  Report("find five programs", [&] {
    for (const char* name : {"cat", "grep", "sort", "head", "wc"}) {
      scope->programs.Find(name, workspace);
    }
  });
  Report("judge an ordinary variable",
         [&] { scope->environment.JudgeAssignment("count", "1"); });
  Report("judge PAGER=cat",
         [&] { scope->environment.JudgeAssignment("PAGER", "cat"); });
  Report("make an exec judge",
         [&] { ExecJudge(*scope, run.plan, run.launch); });
  ExecJudge judge(*scope, run.plan, run.launch);
  RETURN_IF_ERROR(ReportExec("judge an exec: by a rule", judge, {"cat", "f"}));
  RETURN_IF_ERROR(
      ReportExec("judge an exec: through a link", judge, {"awk", "1", "f"}));
  return ReportExec("judge an exec: by may_run", judge, {"tty", "-s"});
}

}  // namespace
}  // namespace bailiff

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? bailiff::Measure(argv[1])
                : absl::InvalidArgumentError("usage: judge_bench WORKSPACE");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
