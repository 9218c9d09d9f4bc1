#include <sys/stat.h>

#include <set>
#include <thread>

#include "base/file.h"
#include "tests/jobs/job_site.h"

namespace bailiff {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using Lifecycle = EitherKind;
INSTANTIATE_TEST_SUITE_P(Detached, Lifecycle, testing::Bool());

TEST_P(Lifecycle, ReportsAJobFromStartToEnd) {
  JobHost host(scratch_);
  const int64_t before = absl::ToUnixMicros(absl::Now());
  const std::string id =
      host.Start("/bin/cat; exit 3", Kind() + "open_input: true");
  const v1::Job running = host.Get(id);
  EXPECT_EQ(running.state(), v1::Job::RUNNING);
  EXPECT_EQ(running.label(), "cat");
  EXPECT_EQ(running.command(), "/bin/cat; exit 3");
  EXPECT_THAT(ReadFile(absl::StrCat("/proc/", running.pid(), "/cmdline"), 999),
              IsOkAndHolds(HasSubstr("exit 3")));

  ASSERT_OK_AND_ASSIGN(auto waited, host->WaitJob(About(id, "timeout_ms: 20")));
  EXPECT_TRUE(waited.timed_out());
  EXPECT_EQ(waited.job().state(), v1::Job::RUNNING);
  EXPECT_THAT(host->RemoveJob(About(id)), FailsWith("is running"));

  ASSERT_OK(host->WriteInput(About(id, "close: true")));
  const v1::Job ended = host.Wait(id);
  EXPECT_EQ(ended.state(), v1::Job::FAILED);
  EXPECT_EQ(ended.result().exit_code(), 3);
  EXPECT_LE(before, ended.created_us());
  EXPECT_LE(ended.created_us(), ended.started_us());
  EXPECT_GE(ended.elapsed_ms(), 20);
  EXPECT_EQ(host.Stop(id).DebugString(), ended.DebugString());

  EXPECT_OK(host->RemoveJob(About(id)));
  EXPECT_THAT(host->GetJob(About(id)), FailsWith("no job is running"));
  EXPECT_FALSE(Stat(JobsDirectory() + "/output/" + id).ok());
}

TEST_P(Lifecycle, StartCanWaitForTheEnd) {
  JobHost host(scratch_);
  ASSERT_OK_AND_ASSIGN(
      const auto started,
      host.TryStart("sleep 0.05", Kind() + "wait_ms: 18446744073709551615"));
  EXPECT_EQ(started.job().state(), v1::Job::SUCCEEDED);
  EXPECT_EQ(started.plan().verdict(), v1::ALLOW);
}

TEST_P(Lifecycle, ARefusalMakesNoJob) {
  JobHost host(scratch_, "");
  ASSERT_OK_AND_ASSIGN(const auto started, host.TryStart("touch x", Kind()));
  EXPECT_EQ(started.refusal().outcome(), v1::RunResult::REFUSED);
  EXPECT_FALSE(started.has_job());
  EXPECT_EQ(host.List().jobs_size(), 0);
  EXPECT_FALSE(scratch_.Exists("ws/x"));
}

TEST_P(Lifecycle, IsConfinedAndSharesTheRunnersTmp) {
  JobHost host(scratch_);
  host.Wait(host.Start("echo shared > /tmp/note"));
  const std::string id = host.Start(
      "cat /tmp/note; touch " + scratch_ / "out/x" + "; ls " + JobsDirectory(),
      Kind());
  EXPECT_EQ(host.Output(id), "shared\n");
  EXPECT_FALSE(scratch_.Exists("out/x"));
}

TEST_P(Lifecycle, StopEndsTheTree) {
  JobHost host(scratch_);
  const std::string id =
      host.Start("setsid flock lock sh -c 'echo up; sleep 99' & wait", Kind());
  ASSERT_TRUE(host.Shows(id, "up"));
  EXPECT_NE(scratch_.Shell("flock -n lock true").status, 0);
  EXPECT_EQ(host.Stop(id).state(), v1::Job::STOPPED);
  EXPECT_EQ(scratch_.Shell("flock -n lock true").status, 0);
}

TEST_P(Lifecycle, CancellingAWaitLeavesTheJob) {
  JobHost host(scratch_);
  const std::string id = host.Start("sleep 99", Kind());
  std::jthread([&](const std::stop_token& stop) {
    EXPECT_TRUE(absl::IsCancelled(host->WaitJob(About(id), stop).status()));
  }).request_stop();
  EXPECT_EQ(host.Get(id).state(), v1::Job::RUNNING);
}

TEST_P(Lifecycle, AnUnknownIdListsTheLiveJobs) {
  JobHost host(scratch_);
  const std::string done = host.Start("true", Kind());
  host.Wait(done);
  const std::string live = host.Start("sleep 99", Kind() + "label: 'nap'");
  for (const char* id : {"", "000000000000", "../../x"}) {
    EXPECT_THAT(std::string(host->GetJob(About(id)).status().message()),
                AllOf(HasSubstr(live + " (nap)"), Not(HasSubstr(done))));
  }
}

TEST_P(Lifecycle, AnotherOwnerSeesNothing) {
  JobHost host(scratch_, kAllowAll, {.owner_key = "a"});
  JobHost other(scratch_, kAllowAll, {.owner_key = "b"});
  const std::string more = Kind() + "request_id: 'k' open_input: true";
  const std::string id = host.Start("cat", more);
  EXPECT_EQ(other.List().ByteSizeLong(), 0);
  for (const absl::Status& status :
       {other->GetJob(About(id)).status(), other->WaitJob(About(id)).status(),
        other->ReadOutput(About(id)).status(), other->Tail(About(id)).status(),
        other->WriteInput(About(id, "close: true")).status(),
        other->StopJob(About(id)).status(),
        other->RemoveJob(About(id)).status()}) {
    EXPECT_THAT(status, FailsWith("no job is running"));
  }
  EXPECT_NE(other.Start("cat", more), id);
  EXPECT_EQ(host.Get(id).state(), v1::Job::RUNNING);
}

TEST_P(Lifecycle, OneRequestIdStartsOneJob) {
  const std::string more = Kind() + "request_id: 'k'";
  JobHost hosts[] = {JobHost(scratch_), JobHost(scratch_)};
  Collected<v1::StartJobResponse> answers;
  {
    std::vector<std::jthread> threads(8);
    for (size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&, i] {
        answers.Add(hosts[i % 2].TryStart("echo x >> count", more).value());
      });
    }
  }
  std::set<std::string> ids;
  int fresh = 0;
  for (const v1::StartJobResponse& answer : answers.all()) {
    ids.insert(answer.job().id());
    fresh += answer.reused() ? 0 : 1;
  }
  ASSERT_EQ(ids.size(), 1);
  EXPECT_EQ(fresh, 1);
  EXPECT_EQ(hosts[0].Wait(*ids.begin()).state(), v1::Job::SUCCEEDED);
  EXPECT_EQ(scratch_.Read("ws/count"), "x\n");
  EXPECT_EQ(ListDirectory(JobsDirectory() + "/output")->size(), 1);
  EXPECT_THAT(hosts[1].TryStart("touch other", more),
              FailsWith("already used for another command"));
}

TEST_P(Lifecycle, ThePolicyBoundsTimeOutputAndRunningJobs) {
  JobHost brief(scratch_, std::string(kAllowAll) + "jobs { timeout_ms: 50 }");
  EXPECT_EQ(brief.Wait(brief.Start("sleep 99", Kind())).state(),
            v1::Job::TIMED_OUT);

  JobHost host(scratch_, std::string(kAllowAll) +
                             "limits { timeout_ms: 1 max_output_bytes: 1 }"
                             "jobs { max_running: 2 max_output_bytes: 1000 }");
  const v1::Job flood = host.Wait(host.Start("sleep 0.05; yes", Kind()));
  EXPECT_EQ(flood.result().outcome(), v1::RunResult::OUTPUT_LIMIT);
  EXPECT_EQ(host.Output(flood.id()).size(), 1000);

  host.Start("sleep 99", "detached: true");
  const std::string second = host.Start("sleep 99");
  EXPECT_THAT(host.TryStart("true", Kind()), FailsWith("max_running: 3"));
  host.Stop(second);
  EXPECT_OK(host.TryStart("true", Kind()));
}

std::vector<std::string> LabelsOf(const v1::ListJobsResponse& page) {
  std::vector<std::string> labels;
  for (const v1::Job& job : page.jobs()) labels.push_back(job.label());
  return labels;
}

TEST_P(Lifecycle, RetentionEvictsWhatEndedFirstAndNothingThatRuns) {
  JobHost host(scratch_, std::string(kAllowAll) +
                             "jobs { keep_jobs: 2 keep_bytes: 100 }");
  const std::string old = host.Start("sleep 99", Kind() + "label: 'old'");
  for (const char* label : {"label: 'a'", "label: 'b'", "label: 'c'"}) {
    host.Wait(host.Start("echo x", Kind() + label));
  }
  EXPECT_THAT(LabelsOf(host.List()), ElementsAre("c", "b", "old"));
  host.Stop(old);
  EXPECT_THAT(LabelsOf(host.List()), ElementsAre("c", "old"));
  host.Wait(host.Start("seq 100", Kind()));
  EXPECT_THAT(LabelsOf(host.List()), ElementsAre("seq"));
  if (GetParam()) {
    EXPECT_EQ(ListDirectory(JobsDirectory() + "/output")->size(), 1);
  }
}

TEST_F(JobSite, PagesHoldStillWhileJobsComeAndGo) {
  JobHost host(scratch_);
  std::vector<std::string> ids;
  for (int i = 0; i < 4; ++i) {
    ids.push_back(host.Start(
        absl::StrCat("echo line", i, "; : argument; exit ", i % 2),
        absl::StrCat("label: '", i, "' detached: ", i % 2, " wait_ms: 30000")));
  }
  const v1::ListJobsResponse first = host.List("page_size: 2");
  EXPECT_THAT(LabelsOf(first), ElementsAre("3", "2"));
  EXPECT_EQ(first.jobs(0).last_line(), "line3");
  EXPECT_THAT(first.DebugString(), Not(HasSubstr("argument")));

  host.Start("sleep 99");
  ASSERT_OK(host->RemoveJob(About(ids[2])));
  const v1::ListJobsResponse second =
      host.List("page_size: 2 cursor: '" + first.next_cursor() + "'");
  EXPECT_THAT(LabelsOf(second), ElementsAre("1", "0"));
  EXPECT_EQ(second.next_cursor(), "");
  std::vector<std::string> totals;
  for (const v1::JobTotal& total : second.totals()) {
    totals.push_back(total.ShortDebugString());
  }
  EXPECT_THAT(
      totals,
      ElementsAre(
          testing::EndsWith("state: RUNNING count: 1"),
          testing::EndsWith("state: SUCCEEDED count: 1 output_bytes: 6"),
          testing::EndsWith("state: FAILED count: 2 output_bytes: 12")));
  EXPECT_THAT(LabelsOf(host.List("live_only: true")), ElementsAre("sleep"));
  EXPECT_THAT(host->ListJobs(TextProto("cursor: 'x'")), FailsWith("cursor"));
}

TEST_F(JobSite, ShutdownEndsAttachedJobsAndLeavesDetachedOnes) {
  JobHost host(scratch_, std::string(kAllowAll) + "limits { grace_ms: 50 }");
  const std::string id =
      host.Start("trap '' TERM; echo up; sleep 99", "request_id: 'k'");
  ASSERT_TRUE(host.Shows(id, "up"));
  const int64_t attached = host.Get(id).pid();
  const int64_t detached =
      host.Get(host.Start("sleep 99", "detached: true")).pid();
  host->Shutdown();
  EXPECT_FALSE(IsAlive(attached));
  EXPECT_TRUE(IsAlive(detached));
  EXPECT_THAT(host.TryStart("true"), FailsWith("shut down"));
  EXPECT_EQ(JobHost(scratch_).Get(id).state(), v1::Job::STOPPED);
}

TEST_F(JobSite, AttachedJobsTouchNoDisk) {
  JobHost host(scratch_);
  EXPECT_EQ(host.Output(host.Start("echo x")), "x\n");
  EXPECT_EQ(host.List().jobs_size(), 1);
  EXPECT_FALSE(Stat(JobsDirectory()).ok());
}

TEST_F(JobSite, NoVariableOrInputIsStored) {
  JobHost host(scratch_,
               "env { set { key: 'POLICY' value: 'secret0' } }"
               "rule { verdict: ALLOW program: ['bash', 'cat'] }"
               "rule { verdict: ALLOW program: 'id' args_match: '-u' }");
  scratch_.Write("ws/script", "id $GIVEN $POLICY $INLINE; true");
  const std::string id = host.Start(
      ": visible; INLINE=secret1 bash script; cat >/dev/null <<< secret2; "
      "cat >/dev/null",
      "detached: true request_id: 'k' open_input: true run { "
      "set_env { key: 'GIVEN' value: 'secret3' } stdin_bytes: 'secret4 ' }");
  ASSERT_OK(host->WriteInput(About(id, "data: 'secret5' close: true")));
  EXPECT_THAT(host.Wait(id).result().DebugString(), HasSubstr("/id"));
  EXPECT_EQ(scratch_.Shell("grep -rl 'secret[0-9]' ../home").out, "");
  EXPECT_THAT(scratch_.Shell("grep -rl visible ../home").out,
              HasSubstr("jobs.db"));
  EXPECT_EQ(Stat(JobsDirectory())->permissions, 0700);
}

TEST_F(JobSite, ARefusedSubcommandIsNotStoredIfAVariableHoldsIt) {
  JobHost host(scratch_,
               "rule { verdict: ALLOW program: 'bash' }"
               "rule { verdict: ALLOW program: 'id' subcommand: 'root' }");
  scratch_.Write("ws/script", "id $GIVEN; id $1; true");
  const v1::Job job = host.Wait(host.Start(
      "bash script shown",
      "detached: true run { set_env { key: 'GIVEN' value: 'secret1' } }"));
  ASSERT_EQ(job.result().violations_size(), 2);
  EXPECT_THAT(job.result().violations(0).refusal().message(),
              testing::StartsWith("id … is not allowed"));
  EXPECT_EQ(job.result().violations(0).refusal().suggestion(), "");
  EXPECT_THAT(job.result().violations(1).refusal().suggestion(),
              HasSubstr("subcommand: \"shown\""));
  EXPECT_EQ(scratch_.Shell("grep -rl secret1 ../home").out, "");
}

TEST_F(JobSite, AMendHoldsNoInputAndNoAssignedValue) {
  JobHost host(scratch_, "rule { verdict: ALLOW program: 'bash' }");
  scratch_.Write("ws/script",
                 "read x; git push origin $x; git push $Y; git status");
  const v1::Job job =
      host.Wait(host.Start("Y=secret.1 bash script",
                           "detached: true run { stdin_bytes: 'secrettwo' }"));
  ASSERT_EQ(job.result().violations_size(), 3);
  EXPECT_THAT(job.result().violations(2).refusal().suggestion(),
              HasSubstr("subcommand: \"status\""));
  const v1::Job other =
      host.Wait(host.Start("Y=secret.1 bash script", "detached: true"));
  EXPECT_THAT(other.result().DebugString(), HasSubstr("origin"));
  EXPECT_EQ(scratch_.Shell("grep -rlE 'secret(two|.1)' ../home").out, "");
}

TEST_F(JobSite, TheStoredCommandEndsAtAnyAssignment) {
  JobHost host(scratch_);
  for (const std::string start :
       {"env a-b=", "env 'a'=", "echo -eA=", "echo --env=A="}) {
    EXPECT_EQ(host.Get(host.Start(start + "secret")).command(), start + "…");
  }
  EXPECT_EQ(host.Get(host.Start("echo --port=1")).command(), "echo --port=1");
}

TEST_F(JobSite, TheGuardSeesEveryOperation) {
  JobHost host(scratch_, kAllowAll, {},
               [](const v1::Operation& operation, const std::stop_token&) {
                 return operation.method() == "StartJob"
                            ? absl::OkStatus()
                            : absl::PermissionDeniedError(operation.method() +
                                                          operation.job_id());
               });
  const std::string id = host.Start("sleep 99");
  EXPECT_THAT(host->StopJob(About(id)), FailsWith("StopJob" + id));
  EXPECT_THAT(host->ReadOutput(About(id)), FailsWith("ReadOutput" + id));
  EXPECT_THAT(host->WriteInput(About(id)), FailsWith("WriteInput" + id));
  EXPECT_THAT(host->ListJobs({}), FailsWith("ListJobs"));
}

TEST_F(JobSite, BadRequestsNameTheirFault) {
  JobHost host(scratch_, kAllowAll, {.supervisor_program = "/bin/true"});
  const std::string long_name(257, 'x');
  const std::pair<std::string, std::string> kCases[] = {
      {"label: '" + long_name + "'", "label"},
      {"request_id: '" + long_name + "'", "request_id"},
      {"terminal { rows: 65536 }", "65535"},
      {"detached: true", "must be the bailiff program"},
  };
  for (const auto& [more, fault] : kCases) {
    EXPECT_THAT(host.TryStart("touch x", more), FailsWith(fault));
  }
  EXPECT_EQ(host.List().jobs_size(), 0);
}

}  // namespace
}  // namespace bailiff
