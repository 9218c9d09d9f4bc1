#include "tests/cli/program.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

class CeilingTest : public ProgramTest {
 protected:
  void SetCeiling(const std::string& text) {
    scratch_.Write("org.txtpb", "version: 1\n" + text);
  }
};

TEST_F(CeilingTest, ACommandNeedsBothPolicies) {
  SetCeiling("rule { verdict: ALLOW program: ['wc', 'ls'] }");
  SetPolicy(
      "ceiling: 'org.txtpb' rule { verdict: ALLOW program: ['wc', 'touch'] }");
  EXPECT_EQ(Output("bailiff run $P -- wc -l f"), "2 f\n");
  EXPECT_EQ(Shell("bailiff run $P -- ls").status, 126);
  const ShellResult refused = Shell("bailiff run $P -- touch canary");
  EXPECT_EQ(refused.status, 126);
  EXPECT_THAT(refused.err, HasSubstr("by the ceiling org.txtpb"));
  EXPECT_THAT(refused.err, Not(HasSubstr("To allow it")));
}

TEST_F(CeilingTest, MayRunLiftsOnlyItsOwnPolicysDefault) {
  scratch_.Write("ws/Makefile", "all:\n\t-@touch canary\n\t@wc -l f\n");
  SetCeiling("rule { verdict: ALLOW program: 'make' may_run: 'wc' }");
  SetPolicy("rule { verdict: ALLOW program: 'make' may_run: '**' }");
  EXPECT_EQ(Output("bailiff run $P --ceiling ../org.txtpb -- make"), "2 f\n");
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
  Output("bailiff run $P -- make");
  EXPECT_TRUE(scratch_.Exists("ws/canary"));
}

TEST_F(CeilingTest, GrantsBeyondItAreCutAndNamed) {
  scratch_.Write("out/a/f", "open\n");
  scratch_.Write("out/b/f", "shut\n");
  SetCeiling("default_verdict: ALLOW files { read: '" + scratch_ / "out/a" +
             "' }");
  SetPolicy("ceiling: 'org.txtpb' default_verdict: ALLOW\nfiles { read: ['" +
            scratch_ / "out/a/f" + "', '" + scratch_ / "out/b" + "'] }");
  const ShellResult result =
      Shell("bailiff run $P -- cat ../out/a/f ../out/b/f");
  EXPECT_EQ(result.out, "open\n");
  EXPECT_THAT(result.err, HasSubstr("policy.txtpb:3: files { read"));
  EXPECT_THAT(Shell("bailiff policy lint $P").out, HasSubstr("[overruled]"));
}

TEST_F(CeilingTest, AHostIsCutToItsRequestsAndASecretIsWithheld) {
  SetCeiling("network { allow_request { host: 'a.test' method: 'GET' } }");
  SetPolicy(
      "ceiling: 'org.txtpb' network { allow_host: 'a.test' "
      "credential { variable: 'T' host: 'a.test' } }");
  EXPECT_THAT(
      Output("bailiff policy show ../policy.txtpb | grep ^network"),
      testing::MatchesRegex("network . allow_request[^\n]*GET[^\n]*\n"));
}

TEST_F(CeilingTest, ANameCannotLiftWhatItHides) {
  SetCeiling("default_verdict: ALLOW");
  SetPolicy(
      "ceiling: 'org.txtpb' default_verdict: ALLOW files { read: '.env' }");
  const ShellResult result = Shell("bailiff run $P -- true");
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.err, HasSubstr("read .env, which its ceiling"));
}

TEST_F(CeilingTest, GivingUpAWriteDoesNotMakeAProgramTrusted) {
  scratch_.Write("out/wc", "#!/bin/sh\necho planted\n", 0755);
  const std::string rule = "rule { verdict: ALLOW program: 'wc' } ";
  SetCeiling(rule + "files { write: '" + scratch_ / "out" + "' }");
  SetPolicy(rule + "files { read: '" + scratch_ / "out" + "' }");
  const std::string planted = " -- " + scratch_ / "out/wc";
  EXPECT_EQ(Output("bailiff run $P" + planted), "planted\n");
  EXPECT_EQ(Shell("bailiff run $P --ceiling ../org.txtpb" + planted).status,
            126);
}

TEST_F(CeilingTest, GivingUpTheNetworkDoesNotOpenTheCaches) {
  const std::string open = "default_verdict: ALLOW files { toolchains: true }";
  SetCeiling(open + " network { allow_host: 'a.test' }");
  SetPolicy(open);
  Output("mkdir -p ~/go/pkg/mod; echo private > ~/go/pkg/mod/f");
  const std::string read = " -- cat ~/go/pkg/mod/f";
  EXPECT_EQ(Output("bailiff run $P" + read), "private\n");
  EXPECT_EQ(Shell("bailiff run $P --ceiling ../org.txtpb" + read).status, 1);
  for (const char* way : {"share_host_network: true", "unlisted_host: ASK"}) {
    SetPolicy(open + " network { " + way + " }");
    EXPECT_EQ(Shell("bailiff run $P" + read).status, 1) << way;
  }
}

TEST_F(CeilingTest, ARuleKeepsWhatItsProgramIsGranted) {
  const auto grant = [](const std::string& program, const std::string& hosts) {
    return "rule { verdict: ALLOW program: '" + program +
           "' network { allow_host: [" + hosts + "] } }\n";
  };
  SetCeiling(grant("wc", "'a.test'") + grant("w*", "'b.test'") +
             grant("ls", "'c.test'"));
  SetPolicy("ceiling: 'org.txtpb' " +
            grant("wc", "'a.test:1', 'b.test:1', 'c.test:1'"));
  EXPECT_THAT(Output("bailiff check $P -- wc"),
              HasSubstr("reach a.test:1 b.test:1\n"));
}

TEST_F(CeilingTest, ItsFileIsProtectedAndMustLoad) {
  scratch_.Write("ws/org.txtpb", "version: 1 default_verdict: ALLOW");
  EXPECT_NE(Shell("bailiff run $P --ceiling org.txtpb -- rm org.txtpb").status,
            0);
  EXPECT_TRUE(scratch_.Exists("ws/org.txtpb"));
  for (const char* name : {"missing.txtpb", "policy.txtpb"}) {
    SetPolicy(std::string("ceiling: '") + name + "'");
    EXPECT_THAT(Shell("bailiff run $P -- true").err,
                HasSubstr("policy.txtpb:2:10: cannot load the ceiling"));
  }
}

}  // namespace
}  // namespace bailiff
