#include <csignal>

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "tests/cli/serve_client.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

class JobTest : public ServeTest {
 protected:
  std::string StartJob(absl::string_view words) {
    return std::string(absl::StripSuffix(
        Output(absl::StrCat("bailiff job start $P ", words)), "\n"));
  }

  // From another folder, and with no policy.
  ShellResult Job(absl::string_view words, const std::string& id) {
    return Shell(absl::StrCat("cd /; bailiff job ", words, " ", id));
  }
};

TEST_F(JobTest, AJobIsFoundAgainFromAnywhere) {
  const std::string id = StartJob(
      R"(--label $'build\e[2J' -c 'seq 3; printf "\e[1mbad\e[0m\n" >&2; exit 3')");
  EXPECT_EQ(Job("wait", id).status, 3);
  EXPECT_EQ(Job("logs", id).out, "1\n2\n3\n");
  EXPECT_EQ(Job("logs", id).err, "\x1b[1mbad\x1b[0m\n");
  EXPECT_EQ(Job("logs --text --stream stderr", id).err, "bad\n");
  EXPECT_EQ(Job("logs --tail 2 --stream stdout", id).out, "2\n3\n");
  EXPECT_EQ(Job("logs --grep '^(2|bad)$'", id).out, "2\nbad\n");
  EXPECT_EQ(Job("logs --tail 0", id).out, "");
  EXPECT_THAT(Job("get", id).out, HasSubstr("exited with 3"));
  EXPECT_EQ(At(ParseJson(Job("get --json", id).out), "state"), "FAILED");
  EXPECT_THAT(Job("list", "").out,
              testing::ContainsRegex(id + R"( +build\\x1b\[2J +FAILED)"));
  EXPECT_EQ(Job("get --owner other", id).status, 125);
  EXPECT_EQ(Job("stop", id).status, 0);
  EXPECT_EQ(Job("remove", id).status, 0);
  EXPECT_EQ(Job("logs", id).status, 125);
}

TEST_F(JobTest, LogsKeepTheOrderOfBothStreams) {
  const std::string id =
      StartJob("--stdin -c 'echo one >&2; read; echo two; read; echo end >&2'");
  EXPECT_EQ(Output(absl::StrCat("id=", id, R"(
      bailiff job logs -f $id 2>&1 |
        while read line; do [ $line = end ] || echo | bailiff job write $id; done
      bailiff job logs $id 2>&1; bailiff job logs -n 2 $id 2>&1)")),
            "one\ntwo\nend\ntwo\nend\n");
}

TEST_F(JobTest, TypingGivesWhatAppears) {
  const std::string id = StartJob("--pty -c 'read x; echo got $x; read'");
  EXPECT_EQ(Job("type --key Enter --wait-for got", id + " it").out,
            "it\ngot it\n");
  EXPECT_EQ(Job("type --wait-for got --timeout 1ms", id).status, 124);
  EXPECT_EQ(Job("type --key Ctrl-D --wait-for got", id).status, 1);
}

TEST_F(JobTest, TheLastLinesMayBeMegabytes) {
  const std::string id = StartJob("--wait 60s -- seq 400000");
  EXPECT_TRUE(Job("logs -n 300000", id).out == Output("seq 100001 400000"));
  EXPECT_TRUE(Job("logs -n 500000", id).out == Output("seq 400000"));
}

TEST_F(JobTest, AReplayOfAFailedStartSaysSo) {
  scratch_.Write("ws/broken", "#!/bin/sh\r\n", 0755);
  const std::string start = "bailiff job start $P --request-id k -- ./broken";
  EXPECT_THAT(Shell(start).err, HasSubstr("its #! line ends in CRLF"));
  EXPECT_THAT(Shell(start).err, HasSubstr("had started this job already"));
}

TEST_F(JobTest, ARefusalPrintsNoId) {
  SetPolicy("");
  const ShellResult result = Shell("bailiff job start $P -- touch canary");
  EXPECT_EQ(result.status, 126);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr("To allow it"));
}

TEST_F(JobTest, ARequestIdStartsOneJob) {
  const std::string id = StartJob("--request-id k --wait 30s -- true");
  EXPECT_EQ(StartJob("--request-id k -- true"), id);
  EXPECT_EQ(Shell("bailiff job start $P --request-id k -- false").status, 125);
}

TEST_F(JobTest, AnExpiredWaitLeavesItRunningUntilStopped) {
  const std::string id = StartJob("-- sleep 60");
  EXPECT_EQ(Job("wait --timeout 10ms", id).status, 124);
  EXPECT_EQ(Job("wait --port 3000 --timeout 10ms", id).status, 124);
  EXPECT_THAT(Job("list --live", "").out, HasSubstr("RUNNING"));
  EXPECT_EQ(Job("stop", id).status, 0);
  EXPECT_EQ(Job("wait", id).status, 130);
}

TEST_F(JobTest, WaitsForThePortThatTheJobOwns) {
  SetPolicy(
      "default_verdict: ALLOW network { publish { inside: 3000 host: 0 } }");
  const ShellResult start = Shell(
      "bailiff job start $P -- python3 -c 'import socket, time\n"
      "s = socket.create_server((\"127.0.0.1\", 3000)); time.sleep(60)'");
  EXPECT_THAT(start.err, HasSubstr("port 3000 published at localhost:"));
  const std::string id(absl::StripSuffix(start.out, "\n"));
  EXPECT_EQ(Job("wait --port 3000 --timeout 30s", id).status, 0);
  EXPECT_THAT(Job("get", id).out,
              testing::ContainsRegex("listening: +3000 at localhost:"));
  Job("stop", id);
  EXPECT_EQ(Job("wait --port 3000", StartJob("-- true")).status, 1);
}

TEST_F(JobTest, FollowsOutputWhileInputIsWritten) {
  const std::string id = StartJob("--stdin -- cat");
  Conversation logs(scratch_,
                    WithSettings("exec bailiff job logs --follow " + id));
  Output("for n in 1 2; do echo once | bailiff job write --request-id w " + id +
         "; done");
  logs.ReadThrough("once\n");
  Output("echo last | bailiff job write --close " + id);
  EXPECT_EQ(logs.ReadThrough("\n"), "last\n");
  EXPECT_EQ(logs.Wait(), 0);
}

TEST_F(JobTest, WritesMoreThanTheJobBuffers) {
  const std::string id = StartJob("--stdin -c 'sleep 0.3; cksum'");
  Output("seq 2500000 | bailiff job write --close " + id);
  EXPECT_EQ(Job("wait", id).status, 0);
  EXPECT_EQ(Job("logs", id).out, Output("seq 2500000 | cksum"));
}

TEST_F(JobTest, ServeKeepsInputInOrderAndSendsEvents) {
  Start();
  const std::string id =
      At(Call("StartJob", R"({"run":{"argv":["cat"]},"openInput":true})"),
         "result.job.id");
  const std::string job = R"({"jobId":")" + id + "\"";
  EXPECT_EQ(At(Call("ReplacePolicy"), "error.data.status"),
            "FAILED_PRECONDITION");
  std::string typed;
  for (int i = 0; i < 100; ++i) {
    typed += absl::StrCat(i, " ");
    Send(i, "WriteInput",
         absl::StrCat(job, R"(,"data":")",
                      absl::Base64Escape(absl::StrCat(i, " ")), R"(","close":)",
                      i == 99 ? "true}" : "false}"));
  }
  for (int i = 0; i < 100; ++i) EXPECT_EQ(At(Next(), "error.message"), "");
  EXPECT_EQ(At(Call("WaitJob", job + "}"), "result.job.state"), "SUCCEEDED");
  EXPECT_EQ(At(Call("ReadOutput", job + R"(,"text":true})"), "result.text"),
            typed);

  Send(7, "Subscribe", job + "}");
  const std::string events = server_->ReadThrough("OnSubscriptionEnd");
  EXPECT_THAT(events,
              testing::ContainsRegex(
                  R"("kind":"STARTED".*"kind":"OUTPUT".*"kind":"FINISHED")"));
}

TEST_F(JobTest, ServeFindsItsDetachedJobAfterARestartAndNobodyElses) {
  const std::string theirs = StartJob("-- true");
  Start();
  const std::string id =
      At(Call("StartJob", R"({"run":{"argv":["sleep","60"]},"detached":true})"),
         "result.job.id");
  server_->Signal(SIGKILL);
  server_->Wait();
  Start();
  const std::string job = R"({"jobId":")" + id + "\"";
  EXPECT_EQ(At(Call("GetJob", job + "}"), "result.job.state"), "RUNNING");
  EXPECT_EQ(
      At(Call("GetJob", R"({"jobId":")" + theirs + "\"}"), "error.data.status"),
      "NOT_FOUND");
  Call("OpenRunner", R"({"runnerId":"b","ownerKey":"b"})");
  EXPECT_EQ(At(Call("StopJob", job + R"(,"_call":{"runnerId":"b"}})"),
               "error.data.status"),
            "NOT_FOUND");
  EXPECT_EQ(Job("stop --owner " + At(Call("SystemInfo"), "result.ownerKey"), id)
                .status,
            0);
  EXPECT_EQ(Job("wait", theirs).status, 0);
}

}  // namespace
}  // namespace bailiff
