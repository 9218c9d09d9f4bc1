#include <sys/wait.h>

#include <csignal>
#include <future>

#include "base/file.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

using Result = v1::RunResult;

class Ending : public RunnerTestBase {
 protected:
  std::future<Result> Begin(Runner& runner, const std::string& text,
                            RunOptions options = {}) {
    const std::string up = absl::StrCat("up", ++begun_);
    auto promise = std::make_shared<std::promise<Result>>();
    runner.RunAsync(Shell("ready() { touch " + up + "; }\n" + text),
                    std::move(options),
                    [promise](absl::StatusOr<Result> result) {
                      EXPECT_OK(result);
                      promise->set_value(result.value_or(Result()));
                    });
    EXPECT_TRUE(Eventually([&] { return scratch_.Exists("ws/" + up); }));
    return promise->get_future();
  }

  int begun_ = 0;
};

TEST_F(Ending, ByExitCarriesThePlanUsageAndGuarantees) {
  const Result result = RunText("exit 7");
  EXPECT_THAT(result, EndedAs(Result::EXITED, v1::REASON_UNSPECIFIED));
  EXPECT_EQ(result.exit_code(), 7);
  EXPECT_EQ(result.plan().verdict(), v1::ALLOW);
  EXPECT_EQ(result.plan().limits().timeout_ms(), 120'000U);
  EXPECT_GT(result.usage().wall_time_us(), 0U);
  EXPECT_GT(result.usage().peak_memory_bytes(), 0U);
  EXPECT_EQ(result.guarantees().level(), v1::FULL);
  EXPECT_EQ(
      result.guarantees().in_force_size() + result.guarantees().missing_size(),
      v1::Guarantee_MAX);
}

// Many rounds, since it depends on the moment at which init looks.
TEST_F(Ending, WaitsForWhatIsStillBeingWritten) {
  constexpr uint64_t kLongestSettlingUs = 200'000;
  const auto runner = MakeRunner(kAllowAll);
  int settled = 0;
  for (int round = 0; round < 40; ++round) {
    const std::string file = absl::StrCat("log", round);
    const Result result =
        Finish(*runner, Shell("echo x > >(cat | sort | cat > " + file + ")"));
    if (result.usage().wall_time_us() >= kLongestSettlingUs) continue;
    ++settled;
    EXPECT_EQ(ReadFile(scratch_ / ("ws/" + file), 9).value_or(""), "x\n")
        << round;
  }
  EXPECT_GT(settled, 0);
}

TEST_F(Ending, BySignal) {
  const Result result = RunText("kill -USR1 $$");
  EXPECT_EQ(result.outcome(), Result::SIGNALLED);
  EXPECT_EQ(result.signal(), SIGUSR1);
  EXPECT_FALSE(result.has_exit_code());
}

TEST_F(Ending, SaysWhyAProgramThatExistsIsNotFound) {
  scratch_.Write("out/tool", "#!/bin/sh\n", 0755);
  scratch_.Setup("ln -s ../out/tool planted");
  Host host = scratch_.MakeHost();
  host.environment["PATH"] += ":" + scratch_ / "ws" + ":" + scratch_ / "out";
  const auto runner = MakeRunner(kAllowAll, {.host = host});
  EXPECT_THAT(Finish(*runner, Argv({"tool"})).message(),
              testing::HasSubstr("The host has " + scratch_ / "out/tool"));
  EXPECT_EQ(Finish(*runner, Argv({"planted"})).message(),
            "planted: command not found");
  scratch_.Write("ws/script", "#!/bin/sh\n", 0644);
  EXPECT_THAT(Finish(*runner, Argv({"./script"})).message(),
              testing::HasSubstr("is not executable"));
}

TEST_F(Ending, BeforeTheStart) {
  EXPECT_THAT(Finish(*MakeRunner(""), Shell("touch canary")),
              EndedAs(Result::REFUSED, v1::NO_MATCHING_RULE));
  EXPECT_THAT(RunText("no-such-program"),
              EndedAs(Result::NOT_FOUND, v1::PROGRAM_NOT_FOUND));
  scratch_.Write("ws/broken",
                 "\x7f"
                 "ELF",
                 0755);
  const Result broken = RunText("./broken");
  EXPECT_THAT(broken, EndedAs(Result::SPAWN_FAILED, v1::EXEC_FAILED));
  EXPECT_FALSE(broken.has_exit_code());

  std::stop_source stop;
  stop.request_stop();
  EXPECT_THAT(Finish(*MakeRunner(kAllowAll), Shell("touch canary"),
                     {.stop = stop.get_token()}),
              EndedAs(Result::CANCELLED, v1::CANCELLED_BY_HOST));
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(Ending, ByALaunchThatStalls) {
  const auto runner = MakeRunner(kAllowAll, {.prepared_sandboxes = 0});
  ASSERT_THAT(Finish(*runner, Shell("true")), Printed(""));
  const pid_t launcher = std::stoi(
      scratch_.Setup(absl::StrCat("pgrep -P ", getpid(), " bailiff-launch")));
  v1::RunRequest request = Shell("touch canary");
  request.mutable_limits()->set_launch_timeout_ms(50);
  kill(launcher, SIGSTOP);
  EXPECT_THAT(Finish(*runner, request),
              EndedAs(Result::LAUNCH_TIMED_OUT, v1::LAUNCH_TIME_LIMIT));

  // And a launcher that is lost is replaced.
  kill(launcher, SIGKILL);
  siginfo_t death{};
  ASSERT_EQ(waitid(P_PID, launcher, &death, WEXITED | WNOWAIT), 0);
  EXPECT_THAT(Finish(*runner, Shell("ls")), Printed(""));
}

TEST_F(Ending, ByTimeKillsWhatIgnoresTheWarning) {
  const std::string tag = NewProcessTag();
  const Result result =
      RunText("trap '' TERM; echo early; sleep " + tag + " | cat",
              "limits { timeout_ms: 1500 grace_ms: 50 }");
  EXPECT_THAT(result, EndedAs(Result::TIMED_OUT, v1::TIME_LIMIT));
  EXPECT_EQ(result.signal(), SIGKILL);
  EXPECT_EQ(result.standard_output().data(), "early\n");
  EXPECT_EQ(CountProcessesTagged(tag), 0);
}

TEST_F(Ending, ByTimeEvenIfInitWasStopped) {
  // The output is read only once init has reported the start.
  EXPECT_THAT(RunText("head -c 2000000 /dev/zero; kill -STOP $PPID; sleep 100",
                      AtLevel(v1::NONE) + "limits { timeout_ms: 500 }"),
              EndedAs(Result::TIMED_OUT, v1::TIME_LIMIT));
}

// More masks than the channel holds go one way while large execs go the other.
TEST_F(Ending, ByExitThoughBothDirectionsAreFlooded) {
  scratch_.Write("ws/flood.py", R"(
import os, subprocess
folder = "/".join(["d" * 200] * 12)
os.makedirs(folder)
children = [subprocess.Popen(["sh", "-c", 'for i in 1 2 3 4; do /bin/true "$@"; done', "sh"] + ["x" * 100000] * 8)
            for _ in range(4)]
for n in range(400):
    open(f"{folder}/.env.{n}", "w").close()
for child in children:
    child.wait()
)");
  EXPECT_THAT(RunText("python3 flood.py"), Printed(""));
}

TEST_F(Ending, AllowsNoMoreTimeThanThePolicy) {
  v1::RunRequest request = Shell("true");
  const auto runner = MakeRunner(kAllowAll);
  request.mutable_limits()->set_timeout_ms(600'000);
  EXPECT_THAT(Finish(*runner, request), Printed(""));
  request.mutable_limits()->set_timeout_ms(600'001);
  EXPECT_THAT(Finish(*runner, request),
              EndedAs(Result::REFUSED, v1::LIMIT_NOT_ALLOWED));
}

TEST_F(Ending, ByCancelGivesTheWholeTreeItsGrace) {
  for (const v1::Level level : {v1::FULL, v1::NONE}) {
    const auto runner =
        MakeRunner(kAllowAll + AtLevel(level) + "limits { grace_ms: 60000 }");
    std::stop_source stop;
    auto result = Begin(*runner,
                        "(trap 'sleep 0.1; echo tidy; exit' TERM; ready;"
                        " while :; do sleep 0.01; done) & wait",
                        {.stop = stop.get_token()});
    stop.request_stop();
    const Result ended = result.get();
    EXPECT_THAT(ended, EndedAs(Result::CANCELLED, v1::CANCELLED_BY_HOST));
    EXPECT_EQ(ended.standard_output().data(), "tidy\n");
  }
}

TEST_F(Ending, ReportsTheFirstCause) {
  const auto runner = MakeRunner(absl::StrCat(
      kAllowAll, "limits { max_output_bytes: 100 grace_ms: 60000 }"));
  auto result =
      Begin(*runner, "trap yes TERM; ready; while :; do sleep 0.01; done");
  runner->CancelAll();
  const Result ended = result.get();
  EXPECT_EQ(ended.outcome(), Result::CANCELLED);
  EXPECT_TRUE(ended.standard_output().truncated());
}

TEST_F(Ending, OneCallLeavesTheOthersAndAllLeavesLaterOnes) {
  const auto runner = MakeRunner(kAllowAll);
  std::stop_source stop;
  auto first = Begin(*runner, "ready; sleep 100", {.stop = stop.get_token()});
  auto second = Begin(*runner, "ready; sleep 100");
  stop.request_stop();
  EXPECT_EQ(first.get().outcome(), Result::CANCELLED);
  EXPECT_EQ(second.wait_for(std::chrono::seconds(0)),
            std::future_status::timeout);
  runner->CancelAll();
  EXPECT_EQ(second.get().outcome(), Result::CANCELLED);
  EXPECT_THAT(Finish(*runner, Shell("echo on")), Printed("on\n"));
}

TEST_F(Ending, WithTheRunner) {
  const std::string tag = NewProcessTag();
  auto runner = MakeRunner(kAllowAll);
  auto result = Begin(*runner, "sleep " + tag + " & ready; wait");
  runner = nullptr;
  EXPECT_EQ(result.wait_for(std::chrono::seconds(0)),
            std::future_status::ready);
  EXPECT_EQ(CountProcessesTagged(tag), 0);
}

}  // namespace
}  // namespace bailiff
