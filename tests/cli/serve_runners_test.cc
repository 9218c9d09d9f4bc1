#include "tests/cli/serve_client.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

class ServeRunnersTest : public ServeTest {
 protected:
  json::Value OpenIn(absl::string_view workspace) {
    return Call("OpenRunner",
                absl::StrCat(R"({"runnerId":")", workspace,
                             R"(","workspace":")", workspace, "\"}"));
  }
};

TEST_F(ServeRunnersTest, EachRunnerHasItsOwnPolicyWhichCanBeReplaced) {
  Start();
  const std::string id =
      At(Call("OpenRunner",
              R"({"policy":{"rule":[{"verdict":"DENY","program":["cat"]}]}})"),
         "result.runnerId");
  EXPECT_EQ(At(RunIn(id, "cat f"), "result.outcome"), "REFUSED");
  EXPECT_EQ(At(RunIn("", "cat f"), "result.exitCode"), "0");
  Call("ReplacePolicy",
       R"({"runnerId":")" + id + R"(","policy":{"files":{"hide":["f"]}}})");
  EXPECT_THAT(At(RunIn(id, "cat f"), "result.stderr.text"),
              HasSubstr("Permission denied"));

  const json::Value wider =
      Call("ReplacePolicy",
           R"({"runnerId":")" + id + R"(","policy":{"files":{"read":["/"]}}})");
  EXPECT_EQ(At(wider, "error.data.status"), "PERMISSION_DENIED");
  EXPECT_EQ(At(RunIn(id, "cat f"), "result.exitCode"), "1");
}

TEST_F(ServeRunnersTest, AClientsAskAndMasksOpenNothing) {
  SetPolicy(R"(rule { verdict: ALLOW program: "cat" })");
  const std::string secret = scratch_.Write("out/secret", "canary");
  scratch_.Write("ws/.env", "canary");
  Start();
  Call("Initialize", R"({"answersApprovals":true})");
  const json::Value replaced = Call(
      "ReplacePolicy",
      absl::StrCat(
          R"({"policy":{"rule":[{"verdict":"ASK","program":["touch"]}],"files":{"protect":[".env",")",
          secret, "\"]}}}"));
  ASSERT_EQ(At(replaced, "error.message"), "");
  EXPECT_EQ(At(RunIn("", "touch canary"), "result.outcome"), "REFUSED");
  const json::Value read = RunIn("", "cat f .env " + secret);
  EXPECT_THAT(At(read, "result.stdout.text"),
              testing::MatchesRegex("red\nblue\n(#[^\n]*\n)*"));
}

TEST_F(ServeRunnersTest, ALowerMaximumLowersTheDefault) {
  Start();
  Call("ReplacePolicy", R"({"policy":{"limits":{"maxTimeoutMs":50}}})");
  EXPECT_EQ(At(RunIn("", "sleep 60"), "result.outcome"), "TIMED_OUT");
}

TEST_F(ServeRunnersTest, ClosingARunnerCancelsItsCallsFirst) {
  Start();
  Call("OpenRunner", R"({"runnerId":"a"})");
  EXPECT_EQ(At(Call("OpenRunner", R"({"runnerId":"a"})"), "error.data.status"),
            "ALREADY_EXISTS");
  Send(1, "Run",
       R"({"command":"touch up; sleep 60","_call":{"runnerId":"a"}})");
  AwaitFile("ws/up");
  Send(2, "CloseRunner", R"({"runnerId":"a"})");
  EXPECT_EQ(At(Next(), "result.outcome"), "CANCELLED");
  EXPECT_EQ(At(Next(), "id"), "2");
  EXPECT_EQ(At(RunIn("a", "true"), "error.data.status"), "NOT_FOUND");
  EXPECT_EQ(At(Call("CloseRunner"), "error.code"), "-32602");
}

TEST_F(ServeRunnersTest, WorkspacesStayInsideWhatTheHostNamed) {
  SetPolicy(
      R"(default_verdict: ALLOW files { protect: "deploy" hide: "vault" })");
  Output(
      "git init -q; git init -q --bare store; mkdir -p app deploy/x vault "
      "../projects/{a/b,.ssh}; ln -s ../out link");
  Start("--workspaces-in ../projects");
  for (const char* outside :
       {"../out", "../missing", "/", "link", ".git", ".git/hooks", "store",
        "deploy", "deploy/x", "vault", "../projects", "../projects/a/b",
        "../projects/.ssh"}) {
    EXPECT_EQ(At(OpenIn(outside), "error.data.status"), "PERMISSION_DENIED")
        << outside;
  }
  OpenIn("app");
  EXPECT_EQ(At(RunIn("app", "pwd; cat ../f"), "result.stdout.text"),
            scratch_ / "ws/app\n");
  OpenIn("../projects/a");
  EXPECT_EQ(At(RunIn("../projects/a", "ls"), "result.stdout.text"), "b\n");
}

TEST_F(ServeRunnersTest, ASubfolderKeepsTheServersMasks) {
  SetPolicy(
      R"(default_verdict: ALLOW files { hide: "a*/key" protect: "a*/fixed" })");
  Output(
      "mkdir 'a[1]'; cd 'a[1]'; echo open > open; echo canary > linked; ln -s "
      "'a[1]/linked' ../.env");
  Start();
  ASSERT_EQ(At(OpenIn("a[1]"), "error.message"), "");
  scratch_.Write("ws/a[1]/key", "canary");
  scratch_.Write("ws/a[1]/fixed", "before");
  EXPECT_EQ(At(RunIn("a[1]", "cat key linked open; cp open fixed"),
               "result.stdout.text"),
            "open\n");
  EXPECT_EQ(scratch_.Read("ws/a[1]/fixed"), "before");
}

TEST_F(ServeRunnersTest, ARelativeGrantIsNotMovedToASubfolder) {
  SetPolicy(R"(files { read_only_workspace: true write: "build" })");
  Output("mkdir -p build src/build");
  Start();
  EXPECT_THAT(At(OpenIn("src"), "error.message"), HasSubstr("relative"));
}

TEST_F(ServeRunnersTest, TrustInAProtectedFolderIsNotMovedToASubfolder) {
  SetPolicy(R"(files { protect: "tools" }
               rule { verdict: ALLOW program: "make" may_run: "tools/*" })");
  Output("mkdir -p tools src/tools");
  Start();
  EXPECT_THAT(At(OpenIn("src"), "error.message"), HasSubstr("relative"));
}

TEST_F(ServeRunnersTest, AJobThatIsStartingKeepsItsRunner) {
  Start();
  Send(1, "StartJob", R"({"run":{"argv":["cat"]},"openInput":true})");
  Send(2, "ReplacePolicy", "{}");
  std::string refusals;
  for (int i = 0; i < 2; ++i) refusals += At(Next(), "error.data.status");
  EXPECT_EQ(refusals, "FAILED_PRECONDITION");
}

}  // namespace
}  // namespace bailiff
