// The host's side: its callbacks, its workspace, and Bailiff as its guest.

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "base/file.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

class Hosting : public RunnerTestBase {};

constexpr char kAskForTouch[] = "rule { verdict: ASK program: 'touch' } ";

void AwaitStop(const std::stop_token& stop) {
  EXPECT_TRUE(Eventually([&] { return stop.stop_requested(); }));
}

TEST_F(Hosting, DecidesAnAsk) {
  EXPECT_THAT(Finish(*MakeRunner(kAskForTouch), Shell("touch canary")),
              EndedAs(v1::RunResult::REFUSED, v1::NOBODY_TO_ASK));
  const auto runner =
      MakeRunner(kAskForTouch,
                 {.approve = [](const v1::ApprovalRequest& asked, const auto&) {
                   return asked.plan().steps(0).text() == "touch made";
                 }});
  EXPECT_THAT(Finish(*runner, Shell("touch canary")),
              EndedAs(v1::RunResult::REFUSED, v1::APPROVAL_DECLINED));
  EXPECT_THAT(Finish(*runner, Shell("touch made")), Printed(""));
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
  EXPECT_TRUE(scratch_.Exists("ws/made"));
}

TEST_F(Hosting, ALateYesIsANo) {
  const auto runner = MakeRunner(
      absl::StrCat(kAskForTouch, "limits { approval_timeout_ms: 20 }"),
      {.approve = [](const auto&, const std::stop_token& stop) {
        AwaitStop(stop);
        return true;
      }});
  EXPECT_THAT(Finish(*runner, Shell("touch canary")),
              EndedAs(v1::RunResult::REFUSED, v1::APPROVAL_TIMED_OUT));
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(Hosting, BothCallbacksCanBeCancelled) {
  for (const bool in_guard : {true, false}) {
    const std::stop_source cancel;
    const auto stall = [cancel](const std::stop_token& stop) {
      cancel.request_stop();
      AwaitStop(stop);
    };
    RunnerOptions options{.approve = [stall](const auto&, const auto& stop) {
      stall(stop);
      return true;
    }};
    if (in_guard) {
      options.guard = [stall](const auto&, const auto& stop) {
        stall(stop);
        return absl::OkStatus();
      };
    }
    EXPECT_THAT(Finish(*MakeRunner(kAskForTouch, options),
                       Shell("touch canary"), {.stop = cancel.get_token()}),
                EndedAs(v1::RunResult::CANCELLED, v1::CANCELLED_BY_HOST));
  }
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(Hosting, TheGuardSeesEveryOperation) {
  const auto runner = MakeRunner(
      kAllowAll, {.guard = [](const v1::Operation& operation, const auto&) {
        return absl::UnavailableError("no " + operation.method());
      }});
  const v1::RunResult result = Finish(*runner, Shell("touch canary"));
  EXPECT_THAT(result, EndedAs(v1::RunResult::REFUSED, v1::GUARD_REFUSED));
  EXPECT_THAT(result.message(), testing::HasSubstr("no Run"));
  EXPECT_THAT(runner->Check(Shell("true")), FailsWith("no Check"));
  EXPECT_THAT(runner->CheckPath(TextProto("path: 'f'")),
              FailsWith("no CheckPath"));
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(Hosting, TheWorkspaceIsPinned) {
  const FileId id = Stat(scratch_ / "ws")->id;
  const auto runner = MakeRunner(kAllowAll, {.expected_workspace = id});
  EXPECT_THAT(Finish(*runner, Shell("true")), Printed(""));
  scratch_.Setup("cd ..; mv ws old; mkdir ws");
  EXPECT_THAT(Finish(*runner, Shell("touch canary")),
              EndedAs(v1::RunResult::REFUSED, v1::PIN_MISMATCH));
  EXPECT_THAT(Runner::Create(Policy::Parse("version: 1").value(),
                             {.workspace = scratch_ / "ws",
                              .expected_workspace = id,
                              .host = scratch_.MakeHost()}),
              FailsWith("the host expects"));
}

TEST_F(Hosting, BadRequestsAreErrorsThatStartNothing) {
  const auto runner = MakeRunner(kAllowAll);
  EXPECT_THAT(runner->Run(Argv({"touch", std::string("canary\0x", 8)})),
              FailsWith("NUL"));
  v1::RunRequest large = Shell("touch canary");
  large.set_stdin_bytes(std::string(size_t{16} << 20, 'x'));
  EXPECT_THAT(runner->Run(large), FailsWith("16"));
  EXPECT_TRUE(absl::IsInvalidArgument(runner->Run({}).status()));
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(Hosting, APreparedSandboxIsUsedOnceAndCoversTheNewestFiles) {
  const auto runner = MakeRunner(kAllowAll);
  for (int round = 0; round < 20; ++round) {
    // Made anew or replaced, as an editor does, just before the request.
    const std::string name = absl::StrCat("d", round / 2, "/.env");
    ASSERT_EQ(
        rename(scratch_.Write("ws/" + name + ".example", "canary").c_str(),
               (scratch_ / ("ws/" + name)).c_str()),
        0);
    EXPECT_THAT(Finish(*runner, Shell("! grep canary " + name +
                                      " && mkdir /dev/shm/once && echo $$")),
                Printed("2\n"));
  }
}

TEST_F(Hosting, ASystemFileThatTheHostReplacesDoesNotStopLaterRuns) {
  const auto runner = MakeRunner(absl::StrCat(
      kAllowAll, "files { read: '", scratch_.Write("out/conf", "1"), "' }"));
  EXPECT_THAT(Finish(*runner, Shell("cat ../out/conf")), Printed("1"));
  scratch_.Setup("printf 2 > ../out/new; mv ../out/new ../out/conf");
  for (int round = 0; round < 4; ++round) {
    EXPECT_THAT(Finish(*runner, Shell("cat ../out/conf")), Printed("2"));
  }
}

TEST_F(Hosting, ThousandsOfRunsFromShortLivedThreadsLeakNothing) {
  const auto count_descriptors = [] {
    return ListDirectory("/proc/self/fd")->size();
  };
  const size_t descriptors = count_descriptors();
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  std::atomic<int> right = 0;
  auto runner = MakeRunner(kAllowAll);
  for (int wave = 0; wave < 25; ++wave) {
    std::vector<std::jthread> threads;
    threads.reserve(16);
    for (int thread = 0; thread < 16; ++thread) {
      threads.emplace_back([&, first = (wave * 16 + thread) * 5] {
        for (int n = first; n < first + 5; ++n) {
          v1::RunRequest request =
              Shell(absl::StrCat("echo ", n, "; exit ", n % 100));
          request.set_shell("sh");
          const v1::RunResult result = Finish(*runner, request);
          right += result.exit_code() == n % 100 &&
                   result.standard_output().data() == absl::StrCat(n, "\n");
        }
      });
    }
  }
  EXPECT_EQ(right, 2000);
  std::signal(SIGCHLD, before);

  // The launcher is left with its two prepared sandboxes, and then goes too.
  const std::string launcher =
      absl::StrCat("pgrep -P ", getpid(), " bailiff-launch");
  EXPECT_TRUE(Eventually([&] {
    return scratch_.Shell("pgrep -c -P $(" + launcher + ")").out == "2\n";
  }));
  runner = nullptr;
  EXPECT_EQ(scratch_.Shell(launcher).out, "");
  EXPECT_EQ(count_descriptors(), descriptors);
}

}  // namespace
}  // namespace bailiff
