#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;

// Put together here, so that no scanner takes this file for a leak.
std::string FakeToken() { return "ghp_" + std::string(36, 'F'); }

class RedactedRunTest : public RunnerTestBase {
 protected:
  static constexpr char kSecret[] = "CANARY-4-REDACTION";

  std::unique_ptr<Runner> Open(
      const std::string& redact = "secret_variables: true known_shapes: true") {
    Host host = scratch_.MakeHost();
    host.environment["API_TOKEN"] = kSecret;
    return MakeRunner(
        absl::StrCat(kAllowAll, "env { pass: 'API_TOKEN' } redact { ", redact,
                     " } rule { verdict: DENY program: 'uname' }"),
        {.host = host});
  }
};

TEST_F(RedactedRunTest, KeptOutputIsMaskedNamelessAndBounded) {
  const auto runner = Open("secret_variables: true } jobs { keep_jobs: 2");
  v1::RunRequest request =
      Shell("seq 200000; echo is $API_TOKEN >&2; seq 200000");
  request.set_keep_output(true);
  request.set_merge_stderr(true);
  v1::ReadOutputRequest search;
  search.set_job_id(Finish(*runner, request).output_id());
  search.set_pattern("^is");
  search.set_context_lines(1);
  ASSERT_OK_AND_ASSIGN(const auto found, runner->jobs().ReadOutput(search));
  ASSERT_EQ(found.lines_size(), 3);
  EXPECT_EQ(found.lines(0).text(), "200000");
  EXPECT_EQ(found.lines(1).text(), "is [redacted]");
  EXPECT_TRUE(found.complete());
  scratch_.Setup("! grep -rx 199999 ..");

  request.set_command("echo more");
  Finish(*runner, request);
  EXPECT_OK(runner->jobs().ReadOutput(search));
  Finish(*runner, request);
  EXPECT_THAT(runner->jobs().ReadOutput(search), FailsWith("there is no job"));
}

TEST_F(RedactedRunTest, IsOffUnlessThePolicyAsks) {
  EXPECT_THAT(Finish(*Open(""), Shell("echo -n $API_TOKEN")), Printed(kSecret));
}

TEST_F(RedactedRunTest, MasksOutputChunksAndProgress) {
  const auto heard = std::make_shared<std::string>();
  v1::RunRequest request = Shell(
      "for to in 1 2; do echo -n ${API_TOKEN:0:5} >&$to; sleep 0.05; "
      "echo ${API_TOKEN:5} $OWN_KEY >&$to; done; sleep 0.3; echo -n CAN");
  (*request.mutable_set_env())["OWN_KEY"] = "from-the-request";
  const v1::RunResult result =
      Finish(*Open(), request,
             {.listener =
                  [heard](const v1::OutputChunk& chunk) {
                    *heard += chunk.data();
                    return absl::OkStatus();
                  },
              .progress =
                  [heard](absl::string_view line) {
                    absl::StrAppend(&*heard, line);
                  }});
  EXPECT_THAT(result, Printed("[redacted] [redacted]\nCAN"));
  EXPECT_EQ(result.standard_error().text(), "[redacted] [redacted]\n");
  EXPECT_THAT(*heard,
              testing::AllOf(HasSubstr("[redacted]"),
                             Not(testing::ContainsRegex("CANA|from-"))));
}

TEST_F(RedactedRunTest, MasksPlansRefusalsViolationsAndErrors) {
  const auto runner = Open();
  const v1::RunRequest refused = Argv({"uname", kSecret, FakeToken()});
  v1::RunRequest malformed = Argv({"true"});
  malformed.set_working_directory(kSecret);
  for (const std::string& shown :
       {runner->Check(refused)->DebugString(),
        Finish(*runner, refused).DebugString(),
        Finish(*runner, Argv({"true", FakeToken()})).DebugString(),
        Finish(*runner, Shell("echo 'uname $API_TOKEN' > s; sh s"))
            .DebugString(),
        runner->Run(malformed).status().ToString()}) {
    EXPECT_THAT(shown, HasSubstr("[redacted]"));
    EXPECT_THAT(shown, Not(testing::ContainsRegex("CANARY|FFFF")));
  }
}

TEST_F(RedactedRunTest, AContractMasksARefusalUnasked) {
  v1::RunRequest request = Argv({"uname", kSecret});
  request.mutable_output_contract();
  EXPECT_THAT(Finish(*Open(""), request).DebugString(),
              testing::AllOf(HasSubstr("[redacted]"), Not(HasSubstr(kSecret))));
}

TEST_F(RedactedRunTest, AQuestionShowsInputAndVariablesButNoSecret) {
  v1::RunRequest request = Argv({"cat"});
  request.set_stdin_bytes("drop table");
  (*request.mutable_set_env())["MODE"] = "live";
  (*request.mutable_set_env())["OWN_KEY"] = kSecret;
  const auto runner = MakeRunner("rule { verdict: ASK program: 'cat' }");
  EXPECT_THAT(runner->Check(request)->DebugString(),
              testing::AllOf(HasSubstr("drop table"), HasSubstr("MODE=live"),
                             HasSubstr("OWN_KEY="), Not(HasSubstr(kSecret))));
}

TEST_F(RedactedRunTest, MasksWhatAJobStores) {
  v1::StartJobRequest start;
  *start.mutable_run() = Shell("echo $API_TOKEN " + FakeToken());
  start.set_request_id("lasting");
  start.set_wait_ms(60'000);
  ASSERT_OK_AND_ASSIGN(const auto started, Open()->jobs().StartJob(start));
  EXPECT_EQ(started.job().last_line(), "[redacted] ghp_[redacted]");
  EXPECT_THAT(started.DebugString(), Not(HasSubstr("FFFF")));
  EXPECT_EQ(scratch_.Shell("grep -rlaE 'CANARY|FFFFFFFF' ~").out, "");
  EXPECT_NE(scratch_.Shell("grep -rla redacted ~").out, "");
}

}  // namespace
}  // namespace bailiff
