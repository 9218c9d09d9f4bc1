#include <atomic>
#include <latch>
#include <string>
#include <thread>

#include "bailiff/bailiff.h"
#include "bailiff/v1/service.pb.h"
#include "base/json/object.h"
#include "tests/network/peers.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class CAbiTest : public testing::Test {
 protected:
  ~CAbiTest() override { bailiff_close(service_); }

  void Open(bool protobuf = false) {
    const std::string options = json::Object()
                                    .Text("workspace", scratch_ / "ws")
                                    .Text("policyText", R"(version: 1
                rule { verdict: ALLOW program: ["cat", "sleep"] }
                rule { verdict: ASK program: "touch" })")
                                    .Flag("protobufCallbacks", protobuf)
                                    .Print();
    ASSERT_EQ(0, bailiff_open(
                     options.c_str(),
                     [](void* test, const char* method, const char* message,
                        size_t size) {
                       static_cast<CAbiTest*>(test)->on_notice_(
                           method, {message, size});
                     },
                     [](void* test, const char*, const char* question, size_t,
                        int* answer) {
                       *answer =
                           static_cast<CAbiTest*>(test)->on_approval_(question);
                     },
                     this, &service_, nullptr));
  }

  // The status, a space and the reply.
  std::string Call(const char* method, const char* request,
                   const char* id = nullptr) {
    char* reply = nullptr;
    const int status = bailiff_call(service_, id, method, request, &reply);
    std::string text = absl::StrCat(status, " ", reply);
    bailiff_free(reply);
    return text;
  }

  Scratch scratch_;
  bailiff_service* service_ = nullptr;
  std::function<void(const std::string&, const std::string&)> on_notice_;
  std::function<int(const std::string&)> on_approval_;
};

TEST_F(CAbiTest, RunsAConfinedCommand) {
  scratch_.Write("ws/colour", "blue");
  scratch_.Write("out/secret", "canary");
  Open();
  EXPECT_THAT(
      Call("Run", R"({"command":"cat colour ../out/secret"})"),
      AllOf(StartsWith("0 "), HasSubstr("blue"), Not(HasSubstr("canary"))));
  EXPECT_THAT(Call("Run", R"({"command":"rm colour"})"),
              StartsWith(R"(0 {"outcome":"REFUSED")"));
}

TEST_F(CAbiTest, AsksTheHostForASecret) {
  const net::TestServer server;
  const std::string host = absl::StrCat("127.0.0.1:", server.port());
  const std::string policy = absl::StrCat(
      "version: 1 default_verdict: ALLOW network { allow_host: '", host,
      "' credential { variable: 'T' from_callback: true host: '", host,
      "' } }");
  const std::string options = json::Object()
                                  .Text("workspace", scratch_ / "ws")
                                  .Text("policyText", policy)
                                  .Print();
  std::string asked;
  ASSERT_EQ(0, bailiff_open(options.c_str(), nullptr, nullptr, &asked,
                            &service_, nullptr));
  bailiff_set_on_credential(
      service_, [](void* context, const char*, const char* question, size_t,
                   char* secret, size_t capacity, size_t* size) {
        *static_cast<std::string*>(context) = question;
        *size = absl::string_view("canary-7").copy(secret, capacity);
      });
  std::string head;
  std::jthread serving([&] {
    net::Peer client = server.Accept();
    head = client.ReadThrough();
    client.Write("HTTP/1.0 200 OK\r\n\r\nyou sent canary-7");
  });
  const std::string request =
      json::Object().Text("command", "curl -s -H \"Key: $T\" " + host).Print();
  EXPECT_THAT(Call("Run", request.c_str()), HasSubstr("you sent xxxxxxxx"));
  serving.join();
  EXPECT_THAT(head, HasSubstr("Key: canary-7\r\n"));
  EXPECT_THAT(asked, HasSubstr(R"("variable":"T")"));
}

TEST_F(CAbiTest, TheDefaultPolicyRefusesOnlyHarm) {
  const std::string options =
      json::Object().Text("workspace", scratch_ / "ws").Print();
  ASSERT_EQ(0, bailiff_open(options.c_str(), nullptr, nullptr, nullptr,
                            &service_, nullptr));
  EXPECT_THAT(Call("Check", R"({"command":"unheard-of"})"),
              StartsWith(R"(0 {"verdict":"ALLOW")"));
  EXPECT_THAT(Call("Check", R"({"command":"mvn deploy"})"),
              StartsWith(R"(0 {"verdict":"DENY")"));
}

TEST_F(CAbiTest, FaultsAreErrors) {
  for (const char* options :
       {"{", "[]", R"({"polcy":"x"})", R"({"workspace":""})",
        R"({"policy":""})", R"({"policyText":""})",
        R"({"policy":"builtin:dev","policyText":""})", R"({"maxRuns":0})"}) {
    char* error = nullptr;
    EXPECT_NE(
        0, bailiff_open(options, nullptr, nullptr, nullptr, &service_, &error))
        << options;
    EXPECT_EQ(service_, nullptr);
    EXPECT_THAT(error, HasSubstr(R"("message":)"));
    bailiff_free(error);
  }
  EXPECT_THAT(Call("SystemInfo", nullptr), StartsWith("3 "));
  Open();
  EXPECT_THAT(Call("Run", "{nonsense"),
              AllOf(StartsWith("3 "), HasSubstr("not JSON")));
  EXPECT_THAT(Call(nullptr, nullptr), StartsWith("12 "));
  EXPECT_THAT(Call("GetJob", R"({"jobId":"none"})"), StartsWith("5 "));
  EXPECT_THAT(Call("Run", std::string(17 << 20, ' ').c_str()),
              StartsWith("8 "));
  EXPECT_EQ(3, bailiff_call_frame(service_, "\xff", 1, nullptr, nullptr));
  EXPECT_THAT(Call("SystemInfo", nullptr), StartsWith("0 "));
}

TEST_F(CAbiTest, StreamsSerialisedMessagesAndCancelsFromACallback) {
  on_notice_ = [&](const std::string& method, const std::string& message) {
    v1::OutputNotice notice;
    EXPECT_EQ(method, "OnOutput");
    EXPECT_TRUE(notice.ParseFromString(message));
    EXPECT_EQ(notice.chunk().data(), std::string("a\0b", 3));
    EXPECT_EQ(0, bailiff_cancel(service_, "other"));
    EXPECT_EQ(1, bailiff_cancel(service_, notice.call_id().c_str()));
  };
  Open(/*protobuf=*/true);
  v1::RunRequest request;
  request.set_command(R"(printf 'a\0b'; sleep 600)");
  v1::Frame frame;
  frame.set_id("mine");
  frame.set_method("Run");
  frame.set_params(request.SerializeAsString());
  frame.mutable_call()->set_stream_output(true);
  const std::string bytes = frame.SerializeAsString();
  char* reply = nullptr;
  size_t size = 0;
  EXPECT_EQ(0, bailiff_call_frame(service_, bytes.data(), bytes.size(), &reply,
                                  &size));
  v1::RunResult result;
  EXPECT_TRUE(frame.ParseFromArray(reply, size) &&
              result.ParseFromString(frame.result()));
  EXPECT_EQ(result.outcome(), v1::RunResult::CANCELLED);
  bailiff_free(reply);
  bailiff_close(std::exchange(service_, nullptr));
}

TEST_F(CAbiTest, OnlyTheKnownBitsApprove) {
  std::vector<int> answers = {BAILIFF_APPROVED | BAILIFF_REMEMBER, -1, 0};
  on_approval_ = [&](const std::string& question) {
    EXPECT_THAT(question, HasSubstr("touch made"));
    const int answer = answers.at(answers.size() - 1);
    answers.pop_back();
    return answer;
  };
  Open();
  for (const char* end : {"DECLINED", "DECLINED", "EXITED", "EXITED"}) {
    EXPECT_FALSE(!answers.empty() && scratch_.Exists("ws/made"));
    EXPECT_THAT(Call("Run", R"({"command":"touch made"})"), HasSubstr(end));
  }
}

TEST_F(CAbiTest, ClosingWithdrawsAQuestionAndWaitsForItsCallback) {
  std::latch asked(1);
  std::latch withdrawn(1);
  std::atomic<bool> returned = false;
  on_notice_ = [&](const std::string& method, const std::string&) {
    if (method == "Cancel") withdrawn.count_down();
  };
  on_approval_ = [&](const std::string&) {
    asked.count_down();
    withdrawn.wait();
    absl::SleepFor(absl::Milliseconds(100));
    returned = true;
    return BAILIFF_APPROVED;
  };
  Open();
  std::thread caller([&] {
    EXPECT_THAT(Call("Run", R"({"command":"touch made"})"),
                HasSubstr("CANCELLED"));
  });
  asked.wait();
  bailiff_close(service_);
  EXPECT_TRUE(returned);
  caller.join();
  service_ = nullptr;
  EXPECT_FALSE(scratch_.Exists("ws/made"));
}

}  // namespace
}  // namespace bailiff
