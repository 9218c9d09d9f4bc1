#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "absl/strings/match.h"
#include "base/file.h"
#include "services/jobs/live/waiting.h"
#include "services/jobs/options.h"
#include "tests/jobs/job_site.h"
#include "tests/support/machine/machine.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

constexpr char kDetached[] = "detached: true open_input: true";

TEST_F(JobSite, ADetachedJobKeepsItsTmpGuardAndLimitsWithoutAHost) {
  std::optional<JobHost> host(std::in_place, scratch_,
                              std::string(kAllowAll) +
                                  "rule { verdict: DENY program: 'touch' } "
                                  "jobs { max_output_bytes: 999 }");
  scratch_.Write("ws/script", "cat /tmp/note; touch refused; yes");
  const std::string id =
      host->Start("echo kept > /tmp/note; read -r _; bash script", kDetached);
  host.emplace(scratch_);
  host->Type(id, "\n");
  EXPECT_EQ(host->Wait(id).result().outcome(), v1::RunResult::OUTPUT_LIMIT);
  EXPECT_THAT(host->Output(id), testing::StartsWith("kept\n"));
  EXPECT_FALSE(scratch_.Exists("ws/refused"));
}

TEST_F(JobSite, ASupervisorHoldsNothingOfTheHost) {
  ASSERT_OK_AND_ASSIGN(Pipe pipe, Pipe::Create());
  fcntl(pipe.write.get(), F_SETFD, 0);
  JobHost host(scratch_);
  const int64_t pid = SupervisorOf(host.Start("sleep 99", kDetached));
  pipe.write.Close();
  char byte = 0;
  EXPECT_THAT(ReadSome(pipe.read.get(), {&byte, 1}), IsOkAndHolds(0));
  EXPECT_NE(getsid(pid), getsid(0));
  EXPECT_NE(getsid(pid), pid);
  const std::string proc = absl::StrCat("/proc/", pid);
  EXPECT_THAT(ReadLink(proc + "/cwd"), IsOkAndHolds("/"));
  EXPECT_THAT(ReadFile(proc + "/environ", 9999), IsOkAndHolds(""));
  EXPECT_THAT(ReadFile(proc + "/cmdline", 9999),
              IsOkAndHolds(testing::Not(HasSubstr("sleep"))));
}

TEST(LongPaths, AStateDirectoryMayPassASocketAddress) {
  const Scratch outer;
  const std::string deep = outer / std::string(150, 'd');
  ASSERT_OK(MakePrivateDirectories(deep));
  const Scratch scratch(deep);
  JobHost host(scratch);
  const std::string id = host.Start("cat", kDetached);
  ASSERT_OK(host->WriteInput(About(id, "data: 'x' close: true")));
  EXPECT_EQ(host.Output(id), "x");
}

TEST_F(JobSite, AskReachesAnAttachedHostAndIsOtherwiseRefused) {
  const std::string policy =
      std::string(kAllowAll) + "rule { verdict: ASK program: 'touch' }";
  const Collected<std::string> asked;
  const Jobs::Options approving{
      .approve = [asked](const v1::ApprovalRequest& request,
                         const std::stop_token&) {
        const std::string& file = request.attempt().argv(1);
        asked.Add(file);
        return file != "declined";
      }};
  scratch_.Write("ws/script", R"(touch first
    while read -r name; do touch $name; echo did $name; done)");
  std::optional<JobHost> host(std::in_place, scratch_, policy, approving);
  const std::string id = host->Start("bash script", kDetached);
  const auto touch = [&](const std::string& name) {
    host->Type(id, name + "\n");
    EXPECT_TRUE(host->Shows(id, "did " + name));
    return scratch_.Exists("ws/" + name);
  };
  EXPECT_FALSE(touch("declined"));
  EXPECT_TRUE(scratch_.Exists("ws/first"));
  host.emplace(scratch_);
  EXPECT_FALSE(touch("unasked"));
  host.emplace(scratch_, policy, approving);
  EXPECT_TRUE(touch("again"));
  EXPECT_THAT(asked.all(), testing::ElementsAre("first", "declined", "again"));
  EXPECT_THAT(host->Stop(id).DebugString(), HasSubstr("NOBODY_TO_ASK"));
}

TEST_F(JobSite, ALateApprovalApprovesNothing) {
  const Collected<bool> withdrawn;
  JobHost host(scratch_,
               std::string(kAllowAll) +
                   "rule { verdict: ASK program: 'touch' }"
                   "limits { approval_timeout_ms: 200 }",
               {.approve = [withdrawn](const v1::ApprovalRequest&,
                                       const std::stop_token& stop) {
                 jobs::Pause(absl::InfiniteFuture(), stop).IgnoreError();
                 withdrawn.Add(true);
                 return true;
               }});
  scratch_.Write("ws/script", "touch one; touch two");
  host.Wait(host.Start("bash script", kDetached));
  EXPECT_TRUE(Eventually([&] { return !withdrawn.all().empty(); }));
  EXPECT_EQ(scratch_.Shell("ls").out, "script\n");
}

TEST_F(JobSite, AJobWhoseSupervisorIsGoneIsUnknownAndFreesItsPlace) {
  const std::string policy = std::string(kAllowAll) + "jobs { max_running: 1 }";
  std::optional<JobHost> host(std::in_place, scratch_, policy);
  const std::string id = host->Start("echo before; sleep 99", kDetached);
  ASSERT_TRUE(host->Shows(id, "before\n"));
  const int64_t pid = host->Get(id).pid();
  host.emplace(scratch_, policy);
  KillSupervisor(id);
  EXPECT_OK(host->TryStart("true"));
  const v1::Job job = host->Wait(id);
  EXPECT_EQ(job.state(), v1::Job::UNKNOWN_OUTCOME);
  EXPECT_FALSE(job.has_result());
  EXPECT_EQ(job.last_line(), "before");
  EXPECT_EQ(host->Output(id), "before\n");
  EXPECT_TRUE(Eventually([&] { return !IsAlive(pid); }));
}

// As a shutdown does, to the supervisor and to the sandbox's own processes.
TEST_F(JobSite, SigtermStopsAJobWithItsGrace) {
  for (const v1::Level each : {v1::FULL, v1::REDUCED}) {
    if (!ThisMachine().Allows(each)) continue;
    const std::string& level = v1::Level_Name(each);
    JobHost host(scratch_, absl::StrCat(kAllowAll, "sandbox { minimum: ", level,
                                        " maximum: ", level, " }"));
    const std::string id = host.Start(
        "trap 'sleep 0.1; echo saved; exit' TERM; echo up; sleep 99 & wait",
        kDetached);
    ASSERT_TRUE(host.Shows(id, "up\n"));
    scratch_.Setup(absl::StrCat("supervisor=", SupervisorOf(id), R"(
        launcher=$(pgrep -P $supervisor)
        kill $(pgrep -P $launcher) $launcher $supervisor)"));
    EXPECT_EQ(host.Wait(id).state(), v1::Job::STOPPED);
    EXPECT_EQ(host.Output(id), "up\nsaved\n");
  }
}

// As after a reboot: the record says that it runs, and its pid is in use.
TEST_F(JobSite, AReusedPidIsNotMistakenForTheJob) {
  v1::JobRecord record = TextProto(
      "revision: 1 job { id: '0123456789ab' state: RUNNING "
      "detached: true }");
  record.mutable_job()->set_pid(getpid());
  ASSERT_OK(OpenSqliteJobStore(JobsDirectory()).value()->Insert(record, 1));
  EXPECT_EQ(JobHost(scratch_).Stop("0123456789ab").state(),
            v1::Job::UNKNOWN_OUTCOME);
}

TEST_F(JobSite, AFrozenSupervisorIsMarkedAndCanBeStopped) {
  JobHost host(scratch_);
  const std::string id = host.Start("sleep 99", kDetached);
  const int64_t supervisor = SupervisorOf(id);
  kill(supervisor, SIGSTOP);
  ASSERT_TRUE(Eventually([&] { return host.List().jobs(0).unresponsive(); }));
  kill(supervisor, SIGCONT);
  const v1::Job thawed = host.Get(id);
  EXPECT_FALSE(thawed.unresponsive());
  EXPECT_EQ(thawed.state(), v1::Job::RUNNING);

  kill(supervisor, SIGSTOP);
  ASSERT_TRUE(Eventually([&] {
    return absl::StrContains(
        *ReadFile(absl::StrCat("/proc/", supervisor, "/stat"), 4096), ") T ");
  }));
  EXPECT_EQ(host.Stop(id).state(), v1::Job::UNKNOWN_OUTCOME);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(thawed.pid()); }));
}

TEST_F(JobSite, TheHostSettlesLostJobsWithAFinalStateForTheSameJob) {
  const Collected<absl::Status> reports;
  JobHost host(
      scratch_, kAllowAll,
      {.settle_lost =
           [](v1::Job job, const std::stop_token& stop) {
             if (job.label() == "slow") {
               jobs::Pause(absl::InfiniteFuture(), stop).IgnoreError();
             }
             job.set_state(job.label() == "live" ? v1::Job::RUNNING
                                                 : v1::Job::SUCCEEDED);
             if (job.label() == "other") job.set_id("0123456789ab");
             return job;
           },
       .diagnostics = [reports](const auto& status) { reports.Add(status); },
       .callback_timeout = absl::Seconds(1)});
  for (const std::string label : {"good", "live", "other", "slow"}) {
    const std::string id = JobHost(scratch_).Start(
        "sleep 99", "detached: true label: '" + label + "'");
    KillSupervisor(id);
    EXPECT_EQ(host.Get(id).state(),
              label == "good" ? v1::Job::SUCCEEDED : v1::Job::UNKNOWN_OUTCOME);
  }
  EXPECT_THAT(reports.all(), testing::ElementsAre(FailsWith("final state"),
                                                  FailsWith("final state"),
                                                  FailsWith("within 1s")));
}

TEST_F(JobSite, ANewLauncherDisplacesAllButTwoOlderOnes) {
  const std::string folder = JobsDirectory() + "/launchers";
  scratch_.Setup("mkdir -p " + folder + "; cd " + folder +
                 "; for n in 1 2 3 4 5; do : > $(printf %064d $n); done");
  JobHost host(scratch_);
  EXPECT_EQ(host.Output(host.Start("echo ran", "detached: true")), "ran\n");
  EXPECT_EQ(scratch_.Shell("ls " + folder + " | wc -l").out, "3\n");
}

}  // namespace
}  // namespace bailiff
