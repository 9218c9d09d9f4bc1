#include <sys/wait.h>

#include <optional>

#include "base/file.h"
#include "tests/jobs/job_site.h"

namespace bailiff {
namespace {

using Terminal = EitherKind;
INSTANTIATE_TEST_SUITE_P(Detached, Terminal, testing::Bool());

TEST_P(Terminal, RunsThePolicysShellAndCanBeResizedAndClosed) {
  JobHost host(scratch_);
  const std::string id = host.Start("", Kind() + "terminal {}");
  EXPECT_EQ(host.Get(id).label(), "bash");
  host.Type(id, "stty size\r");
  ASSERT_TRUE(host.Shows(id, "24 80\n"));
  ASSERT_OK(host->ResizeTerminal(About(id, "size { columns: 132 rows: 50 }")));
  host.Type(id, "stty size >&2\r");
  ASSERT_TRUE(host.Shows(id, "50 132\n"));
  EXPECT_EQ(host.Get(id).terminal().columns(), 132);

  ASSERT_OK_AND_ASSIGN(const auto closed, host->CloseTerminal(About(id)));
  EXPECT_EQ(closed.job().state(), v1::Job::STOPPED);
  EXPECT_EQ(closed.job().result().signal(), SIGHUP);
}

TEST_P(Terminal, InterruptEndsTheForegroundCommandOnly) {
  JobHost host(scratch_);
  const std::string id = host.Start("", Kind() + "terminal {}");
  // Python sleeps through a signal that comes just before a sleep.
  host.Type(id,
            "python3 -c 'import time; print(6*7); [time.sleep(0.1) for _ in "
            "range(999)]'\r");
  ASSERT_TRUE(host.Shows(id, "42\n"));
  ASSERT_OK(host->InterruptTerminal(About(id)));
  host.Type(id, "exit $?\r");
  EXPECT_EQ(host.Wait(id).result().exit_code(), 128 + SIGINT);
}

TEST_P(Terminal, RawInputIsExact) {
  std::string bytes;
  for (int i = 0; i < 100'000; ++i) bytes += static_cast<char>(i);
  JobHost host(scratch_);
  const std::string id =
      host.Start("stty raw -echo; echo ready; head -c 100000 > got",
                 Kind() + "terminal {}");
  ASSERT_TRUE(host.Shows(id, "ready"));
  host.Type(id, bytes);
  host.Wait(id);
  EXPECT_TRUE(scratch_.Read("ws/got") == bytes);
}

TEST_P(Terminal, ClosingInputTypesTheEndOfFileKey) {
  JobHost host(scratch_);
  const std::string id = host.Start("cat > got", Kind() + "terminal {}");
  ASSERT_OK(host->WriteInput(About(id, R"(data: 'x\n' close: true)")));
  EXPECT_EQ(host.Wait(id).state(), v1::Job::SUCCEEDED);
  EXPECT_EQ(scratch_.Read("ws/got"), "x\n");
}

TEST_P(Terminal, TypedCommandsMeetTheExecGuard) {
  JobHost host(scratch_, "rule { verdict: ALLOW program: ['bash', 'mkdir'] }");
  const std::string id = host.Start("", Kind() + "terminal {}");
  host.Type(id, "mkdir allowed; touch refused; exit\r");
  const v1::Job job = host.Wait(id);
  EXPECT_TRUE(scratch_.Exists("ws/allowed"));
  EXPECT_FALSE(scratch_.Exists("ws/refused"));
  EXPECT_THAT(job.result().DebugString(), testing::HasSubstr("/touch"));
}

TEST_P(Terminal, OneCallTypesAndWaits) {
  JobHost host(scratch_);
  ASSERT_OK_AND_ASSIGN(
      const auto started,
      host.TryStart("PS1='> ' exec bash --norc",
                    Kind() + "terminal {} interact { wait_for: '^>$' }"));
  EXPECT_EQ(started.interaction().view().text(), "> ");
  const auto interact = [&](const std::string& request) {
    return host->Interact(About(started.job().id(), request)).value();
  };
  // The echo is no match.
  auto seen =
      interact(R"(text: 'read; echo done\n' wait_for: 'done' timeout_ms: 200)");
  EXPECT_EQ(seen.cause(), v1::InteractResponse::TIMED_OUT);
  seen = interact("keys: 'Enter' wait_for: 'done\\\\n> '");
  EXPECT_EQ(seen.cause(), v1::InteractResponse::MATCHED);
  EXPECT_THAT(seen.view().text(), testing::EndsWith("done\n> "));
  seen = interact("whole_screen: true quiet_ms: 1");
  EXPECT_EQ(seen.cause(), v1::InteractResponse::QUIET);
  EXPECT_EQ(seen.view().text(), "> read; echo done\n\ndone\n> ");

  // The terminal says where its cursor is.
  seen = interact(
      R"(text: 'read -sd R -p $\'\\e[9;5H\\e[6n\' at; echo "<${at:2}>"\n'
         wait_for: '<[0-9;]+>')");
  EXPECT_THAT(seen.view().text(), testing::HasSubstr("<9;5>"));

  seen = interact(R"(text: 'echo bye; exit 3\n' wait_for: 'never')");
  EXPECT_EQ(seen.cause(), v1::InteractResponse::JOB_ENDED);
  EXPECT_EQ(seen.job().result().exit_code(), 3);
  EXPECT_THAT(seen.view().text(), testing::HasSubstr("\nbye\n"));
  EXPECT_THAT(host->Interact(About(started.job().id(), "text: 'x'")),
              FailsWith("has ended"));
  EXPECT_THAT(host->Interact(About(started.job().id(), "wait_for: '('")),
              FailsWith("wait_for is not an RE2 expression"));
}

TEST_P(Terminal, TheScreenIsMaskedWhileItRunsAndAfterwards) {
  JobHost host(scratch_, absl::StrCat(kAllowAll, R"(
      env { set { key: "KEY" value: "CANARY-ON-SCREEN" } }
      redact { variable: "KEY" })"));
  const std::string id =
      host.Start(R"(printf "\033[8G${KEY:7}\r${KEY:0:7}\nready"; read)",
                 Kind() + "terminal {}");
  EXPECT_EQ(
      host->Interact(About(id, "wait_for: 'ready'")).value().view().text(),
      "[redacted]\nready");
  host.Stop(id);
  EXPECT_THAT(
      host->Interact(About(id, "whole_screen: true")).value().view().text(),
      testing::StartsWith("[redacted]\nready"));
}

TEST_F(JobSite, AGuardThatRefusesInputRefusesTyping) {
  JobHost host(scratch_, kAllowAll, {},
               [](const v1::Operation& operation, const std::stop_token&) {
                 return operation.method() == "WriteInput"
                            ? absl::PermissionDeniedError("hands off")
                            : absl::OkStatus();
               });
  const std::string id = host.Start("cat", "terminal {}");
  EXPECT_THAT(host->Interact(About(id, "keys: 'x'")), FailsWith("hands off"));
  EXPECT_OK(host->Interact(About(id, "timeout_ms: 0")));
}

TEST_F(JobSite, ATerminalCanBeReattached) {
  const char kWrite[] = R"(data: 'N=$((N+1))\r' request_id: 'w')";
  std::optional<JobHost> host(scratch_);
  const std::string id = host->Start("", "detached: true terminal {}");
  EXPECT_FALSE((*host)->WriteInput(About(id, kWrite)).value().reused());
  host.emplace(scratch_);
  EXPECT_TRUE((*host)->WriteInput(About(id, kWrite)).value().reused());
  host->Type(id, "echo count=$N\r");
  EXPECT_TRUE(host->Shows(id, "count=1\n"));
}

size_t CountIn(const std::string& folder) {
  return ListDirectory(folder).value().size();
}

TEST_F(JobSite, AHundredTerminalsLeakNothing) {
  JobHost host(scratch_);
  std::vector<int64_t> processes;
  const auto open_and_close = [&](bool detached) {
    const std::string id =
        host.Start("", absl::StrCat("terminal {} detached: ", detached));
    processes.push_back(host.Get(id).pid());
    if (detached) processes.push_back(SupervisorOf(id));
    EXPECT_OK(host->CloseTerminal(About(id)));
    EXPECT_OK(host->RemoveJob(About(id)));
  };
  // The first of each kind opens the store and starts the launcher.
  open_and_close(true);
  open_and_close(false);
  const size_t descriptors = CountIn("/proc/self/fd");
  const size_t threads = CountIn("/proc/self/task");
  for (int i = 0; i < 100; ++i) open_and_close(i % 4 == 0);

  EXPECT_TRUE(
      Eventually([&] { return CountIn("/proc/self/fd") <= descriptors; }));
  EXPECT_TRUE(
      Eventually([&] { return CountIn("/proc/self/task") <= threads; }));
  EXPECT_TRUE(
      Eventually([&] { return std::ranges::none_of(processes, IsAlive); }));
  EXPECT_EQ(CountIn(JobsDirectory() + "/output"), 0);
  siginfo_t zombie{};
  waitid(P_ALL, 0, &zombie, WEXITED | WNOHANG | WNOWAIT);
  EXPECT_EQ(zombie.si_pid, 0);
}

}  // namespace
}  // namespace bailiff
