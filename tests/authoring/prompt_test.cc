#include <fcntl.h>

#include <cstdlib>
#include <memory>

#include "absl/strings/match.h"
#include "authoring/always.h"
#include "base/file.h"
#include "tests/cli/program.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

class PromptTest : public ProgramTest {
 protected:
  std::unique_ptr<Conversation> AtTerminal(const std::string& command) {
    Handle master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    EXPECT_EQ(unlockpt(master.get()), 0);
    const std::string name = ptsname(master.get());
    return std::make_unique<Conversation>(
        scratch_, WithSettings("exec " + command), name, std::move(master));
  }

  int Answer(const std::string& command, const std::string& answer) {
    const auto person = AtTerminal("bailiff run $P " + command);
    question_ = person->ReadThrough("[N]o: ");
    person->Send(answer);
    return person->Wait();
  }

  std::string question_;
};

TEST_F(PromptTest, OnceAlwaysOrNo) {
  SetPolicy("rule { verdict: ASK program: 'touch' }");
  const std::string policy = scratch_.Read("policy.txtpb");
  for (const char* no : {"n\n", "\n", "\x04"}) {
    EXPECT_EQ(Answer("-- touch a", no), 126);
  }
  EXPECT_THAT(question_, HasSubstr("ask    touch a"));
  EXPECT_FALSE(scratch_.Exists("ws/a"));
  EXPECT_EQ(Answer("-- touch a", "O\n"), 0);
  EXPECT_EQ(scratch_.Read("policy.txtpb"), policy);

  EXPECT_EQ(Answer("-- touch 'b. \"'$'\\e'", "always\n"), 0);
  EXPECT_THAT(question_, Not(HasSubstr("\x1b")));
  EXPECT_TRUE(absl::StartsWith(scratch_.Read("policy.txtpb"), policy));
  Output("bailiff run $P -- touch 'b. \"'$'\\e'");
  for (const char* other : {"'bx \"'$'\\e'", "b. '\"'$'\\e'", "a"}) {
    EXPECT_EQ(Shell(std::string("bailiff run $P -- touch ") + other).status,
              126);
  }
}

TEST_F(PromptTest, AlwaysIsForOneFile) {
  SetPolicy("default_verdict: ALLOW rule { verdict: ASK program: 'deploy' }");
  for (const char* file : {"ws/deploy", "ws/sub/deploy"}) {
    scratch_.Write(file, "#!/bin/sh\necho $0\n", 0755);
  }
  scratch_.Write("ws/go", "#!/bin/sh\n$1\n", 0755);
  EXPECT_EQ(Answer("-- ./deploy", "a\n"), 0);
  EXPECT_EQ(Output("bailiff run $P -c 'cd sub && ../deploy'"), "../deploy\n");
  EXPECT_EQ(Output("bailiff run $P -- ./go ./deploy"), "./deploy\n");
  for (const char* other :
       {"-- sub/deploy", "-c 'cd sub && ./deploy'", "-- ./go sub/deploy",
        "-c 'ln -sf sub/deploy deploy; ./deploy'"}) {
    EXPECT_EQ(Shell(std::string("bailiff run $P ") + other).out, "") << other;
  }
  EXPECT_EQ(Answer("-c 'cp -r sub new; new/deploy'", "n\n"), 126);
  EXPECT_THAT(question_, HasSubstr("not offered"));
}

TEST_F(PromptTest, AlwaysCannotAnswerForACeiling) {
  scratch_.Write("org.txtpb", "version: 1 default_verdict: ASK");
  EXPECT_EQ(Answer("--ceiling ../org.txtpb -- touch a", "o\n"), 0);
  EXPECT_THAT(question_, HasSubstr("not offered: the policy's ceiling asks"));
}

TEST_F(PromptTest, AlwaysWritesNoWildcard) {
  SetPolicy("default_verdict: ASK");
  scratch_.Write("ws/a?", "#!/bin/sh\n", 0755);
  EXPECT_EQ(Answer("-- './a?'", "n\n"), 126);
  EXPECT_THAT(question_, HasSubstr("cannot name this program alone"));
}

TEST_F(PromptTest, AJobsPlanIsAskedAbout) {
  SetPolicy("default_verdict: ASK");
  const auto person = AtTerminal("bailiff job start $P --wait 30s -- touch a");
  person->ReadThrough("[N]o: ");
  person->Send("o\n");
  EXPECT_EQ(person->Wait(), 0);
  AwaitFile("ws/a");
}

TEST_F(PromptTest, AQuestionDuringARunSharesTheKeyboard) {
  SetPolicy("default_verdict: ALLOW rule { verdict: ASK program: 'wc' }");
  scratch_.Write("ws/go", "#!/bin/sh\nwc -l f; read x; echo \"got $x\"\n",
                 0755);
  const auto person = AtTerminal("bailiff run $P -- ./go");
  EXPECT_THAT(person->ReadThrough("[N]o: "), HasSubstr("wc -l f"));
  person->Send("a\n");
  person->ReadThrough("2 f");
  person->Send("mine\n");
  person->ReadThrough("got mine");
  EXPECT_EQ(person->Wait(), 0);
  EXPECT_EQ(Output("bailiff run $P -- wc -l f"), "2 f\n");
}

TEST(WithApprovalTest, KeepsAJsonPolicyJson) {
  const v1::Policy rule = TextProto("rule { verdict: ALLOW program: 'b' }");
  const v1::Policy host = TextProto("network { allow_host: 'b' }");
  const auto add = [](absl::string_view file, const v1::Policy& approval) {
    return authoring::WithApproval(file, approval).value_or("failed");
  };
  EXPECT_EQ(add("{\"version\": 1}", rule),
            R"({"rule": [{"verdict":"ALLOW","program":["b"]}], "version": 1})");
  EXPECT_EQ(add("\xEF\xBB\xBF{\r\n\"$schema\": \"é\", \"rule\": [{}]}", rule),
            "\xEF\xBB\xBF{\r\n\"$schema\": \"é\", \"rule\": "
            R"([{"verdict":"ALLOW","program":["b"]}, {}]})");
  EXPECT_EQ(add(R"({"network": {}})", host),
            R"({"network": {"allow_host": ["b"]}})");
  EXPECT_EQ(add(R"({"network": {"allowHost": ["a"]}})", host),
            R"({"network": {"allowHost": ["b", "a"]}})");
  EXPECT_EQ(add("version: 1\r\n# end", host),
            "version: 1\r\n# end\r\nnetwork { allow_host: \"b\" }\r\n");
}

}  // namespace
}  // namespace bailiff
