#include <fcntl.h>
#include <poll.h>

#include <csignal>
#include <set>

#include "absl/strings/escaping.h"
#include "bailiff/v1/service.pb.h"
#include "tests/cli/serve_client.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

constexpr char kLongRun[] = R"({"command":"touch up; sleep 60"})";

TEST_F(ServeTest, AnswersEverythingThatItHasReadBeforeItExits) {
  std::string lines = "{nonsense\n";
  for (int i = 0; i < 700; ++i) {
    lines += Request(i, i % 20 == 0 ? "Run" : "Check",
                     absl::StrCat(R"({"argv":["echo",")", i, "\"]}")) +
             "\r\n";
  }
  scratch_.Write("requests", lines);
  std::set<std::string> ids;
  for (const absl::string_view line :
       absl::StrSplit(Output("bailiff serve $P --max-runs 4 < ../requests"),
                      '\n', absl::SkipEmpty())) {
    const json::Value reply = ParseJson(line);
    const std::string id = At(reply, "id");
    ids.insert(id);
    if (id == "null") {
      EXPECT_EQ(At(reply, "error.code"), "-32700");
    } else if (std::stoi(id) % 20 == 0) {
      EXPECT_EQ(At(reply, "result.stdout.text"), id + "\n");
    } else {
      EXPECT_EQ(At(reply, "result.verdict"), "ALLOW");
    }
  }
  EXPECT_EQ(ids.size(), 701);
}

TEST_F(ServeTest, ErrorsCarryTheStatus) {
  Start();
  const json::Value nul = Call("Run", R"({"argv":["echo","a\u0000b"]})");
  EXPECT_EQ(At(nul, "error.code"), "-32602");
  EXPECT_THAT(At(nul, "error.message"), HasSubstr("NUL"));
  EXPECT_EQ(At(RunIn("none", "true"), "error.data.status"), "NOT_FOUND");
  EXPECT_EQ(At(RunIn("", "cat f"), "result.stdout.text"), "red\nblue\n");
}

TEST_F(ServeTest, ACommandCannotReadTheClientsMessages) {
  Start();
  EXPECT_EQ(At(RunIn("", "wc -c"), "result.stdout.text"), "0\n");
  EXPECT_EQ(At(Call("Run", R"({"argv":["cat"],"stdinBytes":"aGk="})"),
               "result.stdout.text"),
            "hi");
}

TEST_F(ServeTest, ABatchIsAnsweredTogetherWithoutItsNotifications) {
  Start();
  const std::string note =
      R"({"jsonrpc":"2.0","method":"Run","params":{"argv":["touch","made"]}})";
  server_->Send(absl::StrCat("[", note, "]\n[",
                             Request(1, "Run", R"({"argv":["true"]})"), ",",
                             note, ",3]\n"));
  const json::Value replies = Next();
  ASSERT_EQ(replies.children.size(), 2);
  EXPECT_EQ(At(replies, "0.result.exitCode"), "0");
  EXPECT_EQ(At(replies, "1.error.code"), "-32600");
  EXPECT_TRUE(scratch_.Exists("ws/made"));
}

TEST_F(ServeTest, CallsOverlapAndCanBeCancelledRunningOrWaiting) {
  Start("--max-runs 1");
  const auto cancel = [&](int id) {
    server_->Send(absl::StrCat(
        R"({"jsonrpc":"2.0","method":"Cancel","params":{"callId":)", id,
        "}}\n"));
    const json::Value reply = Next();
    EXPECT_EQ(At(reply, "id"), absl::StrCat(id));
    EXPECT_EQ(At(reply, "result.outcome"), "CANCELLED");
  };
  Send(1, "Run", kLongRun);
  AwaitFile("ws/up");
  Send(2, "Run", R"({"argv":["touch","canary"]})");
  EXPECT_EQ(At(Call("Check", R"({"argv":["true"]})"), "result.verdict"),
            "ALLOW");
  cancel(2);
  cancel(1);
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(ServeTest, StreamsOutputBeforeTheResult) {
  Start();
  Send(4, "Run", R"({"argv":["seq","50000"],"_call":{"streamOutput":true}})");
  std::string streamed;
  json::Value message = Next();
  for (; At(message, "method") == "OnOutput"; message = Next()) {
    EXPECT_EQ(At(message, "params.callId"), "4");
    std::string bytes;
    EXPECT_TRUE(absl::Base64Unescape(At(message, "params.chunk.data"), &bytes));
    streamed += bytes;
  }
  EXPECT_EQ(At(message, "result.exitCode"), "0");
  EXPECT_TRUE(streamed == Output("seq 50000"));
}

TEST_F(ServeTest, StopsReadingWhenTheClientDoesAndStillHeedsASignal) {
  Start();
  ASSERT_EQ(fcntl(server_->input(), F_SETFL, O_NONBLOCK), 0);
  const std::string line = Request(1, "Check", R"({"argv":["true"]})") + "\n";
  constexpr int kFarPastTheBacklog = 20'000;
  int sent = 0;
  pollfd room{.fd = server_->input(), .events = POLLOUT};
  while (sent < kFarPastTheBacklog && poll(&room, 1, 500) == 1) {
    server_->Send(line);
    ++sent;
  }
  EXPECT_LT(sent, kFarPastTheBacklog);
  Next();  // Its handlers are in place by now.
  server_->Signal(SIGTERM);
  EXPECT_EQ(server_->Wait(), 130);
}

TEST_F(ServeTest, EndsItsRunsWhenTheClientHasGone) {
  Start();
  Send(1, "Run", kLongRun);
  AwaitFile("ws/up");
  server_->CloseOutput();
  EXPECT_EQ(server_->Wait(), 0);
}

TEST_F(ServeTest, AsksAClientThatCanAnswerAndRemembersOnRequest) {
  SetPolicy(R"(rule { verdict: ASK program: "cat" })");
  Start();
  EXPECT_EQ(At(RunIn("", "cat f"), "result.reason"), "NOBODY_TO_ASK");
  Call("Initialize", R"({"answersApprovals":true})");
  const auto answer = [&](const json::Value& question,
                          absl::string_view result) {
    EXPECT_EQ(At(question, "method"), "Approve");
    server_->Send(absl::StrCat(R"({"jsonrpc":"2.0","id":")", At(question, "id"),
                               R"(","result":)", result, "}\n"));
    return Next();
  };
  EXPECT_EQ(At(answer(RunIn("", "cat f"), "{}"), "result.reason"),
            "APPROVAL_DECLINED");
  EXPECT_EQ(
      At(answer(RunIn("", "cat f"), R"({"approved":true})"), "result.exitCode"),
      "0");
  answer(RunIn("", "cat f"), R"({"approved":true,"remember":true})");
  EXPECT_EQ(At(RunIn("", "cat f"), "result.exitCode"), "0");
  answer(RunIn("", "cat f f"), "{}");
  Call("OpenRunner", R"({"runnerId":"b"})");
  EXPECT_EQ(At(RunIn("b", "cat f"), "params.runnerId"), "b");

  // With its input closed, the client can answer no more.
  server_->CloseInput();
  EXPECT_EQ(At(Next(), "method"), "Cancel");
  EXPECT_EQ(At(Next(), "result.outcome"), "REFUSED");
  EXPECT_EQ(server_->Wait(), 0);
}

TEST_F(ServeTest, SystemInfoGivesTheLimitsAndTheDeviceId) {
  SetPolicy("limits { timeout_ms: 1234 }");
  Start("--device-id box-7 --max-runs 3");
  const json::Value info = Call("SystemInfo");
  EXPECT_EQ(At(info, "result.deviceId"), "box-7");
  EXPECT_EQ(At(info, "result.limits.timeoutMs"), "1234");
  EXPECT_EQ(At(info, "result.serverLimits.maxConcurrentRuns"), "3");
  EXPECT_EQ(At(info, "result.system.guarantees.level"), "FULL");
}

TEST_F(ServeTest, SpeaksDelimitedProtobuf) {
  Start("--protobuf");
  const v1::RunRequest run = TextProto(R"(argv: ["cat", "f"])");
  v1::Frame frame = TextProto(R"(id: "a" method: "Run")");
  frame.set_params(run.SerializeAsString());
  server_->Send(static_cast<char>(frame.ByteSizeLong()) +
                frame.SerializeAsString());
  size_t length = 0;
  uint8_t byte = 0x80;
  for (int shift = 0; (byte & 0x80) != 0; shift += 7) {
    byte = server_->ReadBytes(1)[0];
    length |= static_cast<size_t>(byte & 0x7f) << shift;
  }
  ASSERT_TRUE(frame.ParseFromString(server_->ReadBytes(length)));
  v1::RunResult result;
  ASSERT_TRUE(result.ParseFromString(frame.result()));
  EXPECT_EQ(frame.id(), "a");
  EXPECT_EQ(result.standard_output().data(), "red\nblue\n");
}

}  // namespace
}  // namespace bailiff
