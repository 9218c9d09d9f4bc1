// From a policy to a result, through the library and through bailiff.exe.

#include "absl/strings/str_join.h"
#include "bailiff/bailiff.hpp"
#include "base/file.h"
#include "tests/windows/program_site.h"

namespace bailiff::win32 {
namespace {

const Words& AwkwardWords() {
  static const Words words = {"",        "a b",      "\"",      R"(a\"b)",
                              R"(end\)", R"(a b\\)", "%PATH%",  "^&|<>",
                              "*",       "\t\n",     "é日本😀", "'"};
  return words;
}

std::string Bracketed(const Words& words) {
  return "[" + absl::StrJoin(words, "][") + "]";
}

class Library : public WindowsTest {
 protected:
  Library() {
    Host host = Host::Current();
    host.environment["PATH"] = ToWindowsPath(DirName(Bundled("probe.exe")));
    host.environment["LOCALAPPDATA"] = ToWindowsPath(At("state"));
    const std::string policy = absl::StrCat(
        ProbeAllowed(), " sandbox { minimum: NONE maximum: NONE }");
    runner_ =
        Runner::Create(Policy::Parse(policy).value(),
                       {.workspace = ToWindowsPath(At("ws")), .host = host})
            .value();
  }

  v1::RunResult Run(const std::string& request, RunOptions options = {}) {
    return runner_->Run(TextProto(request), std::move(options)).value();
  }
  std::string Start(const std::string& request) {
    const v1::StartJobResponse started =
        jobs().StartJob(TextProto(request)).value();
    EXPECT_FALSE(started.has_refusal()) << started.refusal().message();
    job_ = absl::StrCat("job_id: '", started.job().id(), "' ");
    return started.job().id();
  }
  // A request about the latest job.
  TextProto About(const std::string& more = "") const {
    return TextProto(job_ + more);
  }
  // Returns all its output so far.
  std::string AwaitOutput(absl::string_view words) {
    std::string output;
    EXPECT_TRUE(Eventually([&] {
      output = jobs().ReadOutput(About("stream: STDOUT")).value().data();
      return absl::StrContains(output, words);
    })) << output;
    return output;
  }
  Jobs& jobs() { return runner_->jobs(); }

  std::unique_ptr<Runner> runner_;
  std::string job_;
};

TEST_F(Library, PassesAwkwardArgumentsAndInputIntact) {
  v1::RunRequest request = TextProto("argv: ['PROBE', 'args']");
  request.mutable_argv()->Add(AwkwardWords().begin(), AwkwardWords().end());
  EXPECT_THAT(runner_->Run(request).value(),
              Printed(Bracketed(AwkwardWords())));
  EXPECT_THAT(Run(R"(argv: ['probe', 'cat'] stdin_bytes: 'a\r\n\032b')"),
              Printed("a\r\n\032b"));
}

TEST_F(Library, SetsNoProxyToImitateANetworkBlock) {
  EXPECT_THAT(Run("argv: ['probe', 'expand', '%HTTPS_PROXY%']"),
              Printed("%HTTPS_PROXY%"));
}

TEST_F(Library, BoundsOutput) {
  const v1::RunResult result =
      Run("argv: ['probe', 'flood'] limits { max_output_bytes: 100000 }");
  EXPECT_EQ(result.outcome(), v1::RunResult::OUTPUT_LIMIT);
  EXPECT_EQ(result.standard_output().data().size(), 100000);
}

TEST_F(Library, CancellingEndsTheTree) {
  std::stop_source stop;
  const v1::RunResult result =
      Run("argv: ['probe', 'tree']",
          {.stop = stop.get_token(), .listener = [&](const v1::OutputChunk&) {
             stop.request_stop();
             return absl::OkStatus();
           }});
  EXPECT_EQ(result.outcome(), v1::RunResult::CANCELLED);
  EXPECT_FALSE(IsAlive(NumberIn(result.standard_output().data())));
}

TEST_F(Library, AnAttachedJobTakesInput) {
  Start("run { argv: ['probe', 'cat'] } open_input: true");
  ASSERT_OK(jobs().WriteInput(About("data: 'typed' close: true")));
  EXPECT_EQ(jobs().WaitJob(About()).value().job().state(), v1::Job::SUCCEEDED);
  EXPECT_EQ(AwaitOutput("typed"), "typed");
}

TEST_F(Library, ATerminalJobIsTypedIntoAndInterrupted) {
  Start("run { argv: ['probe', 'converse'] } terminal {}");
  AwaitOutput("size=80x24.");
  ASSERT_OK(jobs().WriteInput(About(R"(data: 'typed\r')")));
  AwaitOutput("typed");
  ASSERT_OK(jobs().InterruptTerminal(About()));
  EXPECT_FALSE(jobs().WaitJob(About("timeout_ms: 30000")).value().timed_out());
}

TEST_F(Library, ATerminalJobIsResized) {
  Start("run { argv: ['probe', 'converse'] } terminal {}");
  AwaitOutput("size=80x24.");
  const auto resized =
      jobs().ResizeTerminal(About("size { columns: 100 rows: 40 }"));
  if (UnderWine() && !resized.ok())
    GTEST_SKIP() << "Wine cannot " << resized.status().message();
  // The console takes the new size in its own time.
  EXPECT_TRUE(Eventually([&] {
    EXPECT_OK(jobs().WriteInput(About(R"(data: 'again\r')")));
    return absl::StrContains(AwaitOutput(""), "size=100x40.");
  }));
}

TEST_F(Library, APortIsTheJobsUnlessTheTableNamesNoOwner) {
  Start("run { argv: ['probe', 'listen'] }");
  const std::string port = absl::StrCat("port: ", NumberIn(AwaitOutput("\n")));
  const auto owner = [&] {
    return jobs().CheckPort(About(port)).value().status().owner();
  };
  if (UnderWine()) {
    EXPECT_THAT(owner(), testing::AnyOf(v1::PortStatus::UNKNOWN,
                                        v1::PortStatus::THIS_JOB));
  } else {
    EXPECT_EQ(owner(), v1::PortStatus::THIS_JOB);
    EXPECT_TRUE(jobs().WaitForPort(About(port)).value().ready());
  }
  ASSERT_OK(jobs().StopJob(About()));
  EXPECT_EQ(owner(), v1::PortStatus::FREE);
}

using Program = ProgramTest;

TEST_F(Program, RunsAnAllowedProgramWithAwkwardArgumentsIntact) {
  Words words = {"run", any_level_, "--", "probe", "args"};
  words.insert(words.end(), AwkwardWords().begin(), AwkwardWords().end());
  const Ending ending = Bailiff(words);
  EXPECT_EQ(ending.status, 0) << ending.err;
  EXPECT_EQ(ending.out, Bracketed(AwkwardWords()));
  // Its runner was taken apart, which is also what removes access entries.
  EXPECT_THAT(ListDirectory(At("host-temp")), IsOkAndHolds(testing::IsEmpty()));
}

TEST_F(Program, RefusesAnotherWith126) {
  const Ending ending = Bailiff({"run", any_level_, "--", "bailiff", "--help"});
  EXPECT_EQ(ending.status, 126);
  EXPECT_THAT(ending.err, testing::HasSubstr("is not allowed"));
}

TEST_F(Program, ATimeLimitEndsTheTree) {
  const Ending ending =
      Bailiff({"run", any_level_, "--timeout=2s", "--", "probe", "tree"});
  EXPECT_EQ(ending.status, 124) << ending.err;
  EXPECT_FALSE(IsAlive(NumberIn(ending.out)));
}

TEST_F(Program, NoDescendantOutlivesTheHost) {
  const Handle host = Launch({"run", any_level_, "--", "probe", "tree"});
  ASSERT_TRUE(
      Eventually([&] { return absl::EndsWith(Content("1.out"), "\n"); }));
  const uint32_t grandchild = NumberIn(Content("1.out"));
  EXPECT_TRUE(IsAlive(grandchild));
  TerminateProcess(Raw(host), 1);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(grandchild); }));
}

TEST_F(Program, FindsADetachedJobAgain) {
  const Ending started =
      Bailiff({"job", "start", any_level_, "--", "probe", "tree"});
  ASSERT_EQ(started.status, 0) << started.err;
  const std::string id(absl::StripAsciiWhitespace(started.out));
  EXPECT_THAT(Bailiff({"job", "get", "--json", id}).out,
              testing::HasSubstr("RUNNING"));
  std::string logs;
  EXPECT_TRUE(Eventually([&] {
    logs = Bailiff({"job", "logs", id}).out;
    return !logs.empty();
  }));
  EXPECT_TRUE(IsAlive(NumberIn(logs)));
  EXPECT_EQ(Bailiff({"job", "stop", id}).status, 0);
  EXPECT_FALSE(IsAlive(NumberIn(logs)));
}

TEST_F(Program, EndsWith125WhereReducedIsNeededAndNotEnforced) {
  const Ending ending =
      Bailiff({"run", PolicyNeeding("REDUCED"), "--", "probe", "write", "ran"});
  EXPECT_EQ(ending.status, UnderWine() ? 125 : 0) << ending.err;
  EXPECT_EQ(Content("ws/ran"), UnderWine() ? "(missing)" : "written");
  if (UnderWine()) {
    EXPECT_THAT(ending.err,
                testing::HasSubstr("wrote outside its writable paths"));
  }
}

}  // namespace
}  // namespace bailiff::win32
