// The resident of an MCP connection.

#include <csignal>
#include <memory>

#include "tests/residents/lodging.h"

namespace bailiff {
namespace {

class Connection : public Lodging {
 protected:
  void Connect(const std::string& flags = "") {
    server_ = std::make_unique<Conversation>(
        scratch_, WithSettings("exec bailiff mcp $P " + flags));
  }

  std::string Use(const std::string& tool, const std::string& arguments) {
    server_->Send(absl::StrCat(
        R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":")",
        tool, R"(","arguments":{)", arguments, "}}}\n"));
    return At(ParseJson(server_->ReadThrough("\n")), "result.content.0.text");
  }

  std::unique_ptr<Conversation> server_;
};

TEST_F(Connection, RunsJobsAndFileToolsShareOneSandbox) {
  Connect();
  Use("write_file", R"("path":"/tmp/note","text":"shared")");
  Use("run", R"("command":"mkdir site; cd site; export A=1")");
  const std::string look = R"("command":"cat /tmp/note; echo $A ${PWD##*/}")";
  EXPECT_EQ(Use("run", look),
            "Exit status 0 (started in site)\n[output]\nshared1 site");
  EXPECT_THAT(Use("start_job", look + R"(,"waitMs":30000)"),
              testing::HasSubstr("shared1 site"));
  EXPECT_THAT(Use("run", look + R"(,"resident":"")"),
              testing::EndsWith("sharedws"));

  Connect("--fresh");
  Use("run", R"("command":"cd site; export A=1")");
  EXPECT_THAT(Use("run", look), testing::EndsWith("ws"));
}

TEST_F(Connection, AJobKnowsThePortThatLeadsToIt) {
  SetPolicy(
      "default_verdict: ALLOW network { publish { inside: 8123 host: 0 } }");
  Connect();
  const auto start = [&](const std::string& command) {
    const std::string job = Use("start_job", R"("command":")" + command + "\"");
    return R"("jobId":")" + job.substr(sizeof "Job", 12) + R"(","port":)";
  };
  const std::string idle = start("sleep 600");
  const std::string server = start("python3 -m http.server -b 127.0.0.1 8123");
  const std::string ready = Use("wait_for_port", server + "8123");
  ASSERT_THAT(ready, testing::HasSubstr(" for the user"));
  const std::string port =
      std::to_string(std::stoi(ready.substr(ready.find(':') + 1)));
  EXPECT_EQ(Output("curl -fsS 127.0.0.1:" + port + "/f"), Output("cat f"));
  EXPECT_THAT(Use("check_port", server + port), testing::HasSubstr("THIS_JOB"));
  EXPECT_THAT(Use("check_port", idle + port), testing::HasSubstr("OTHER_JOB"));
}

TEST_F(Connection, ItsProcessesEndWithItEvenIfItIsKilled) {
  for (const bool killed : {false, true}) {
    Connect();
    EXPECT_THAT(
        Use("run",
            R"("command":"exec 9< f; flock 9; sleep 600 > /dev/null &")"),
        testing::HasSubstr("Left running"));
    EXPECT_NE(Shell("flock -n f true").status, 0);
    killed ? server_->Signal(SIGKILL) : server_->CloseInput();
    server_->Wait();
    EXPECT_EQ(Shell(killed ? "flock -w 20 f true" : "flock -n f true").status,
              0);
  }
}

}  // namespace
}  // namespace bailiff
