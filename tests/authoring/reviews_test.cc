// policy show, test, lint and diff.

#include <array>

#include "absl/strings/str_cat.h"
#include "authoring/diff/diff.h"
#include "authoring/junit.h"
#include "authoring/lint/lint.h"
#include "tests/cli/program.h"

namespace bailiff {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class ReviewTest : public ProgramTest {
 protected:
  static Policy Parsed(const std::string& text) {
    absl::StatusOr<Policy> policy = Policy::Parse("version: 1 " + text);
    EXPECT_OK(policy);
    return *std::move(policy);
  }

  std::string KindsFound(const std::string& text) {
    Host host = scratch_.MakeHost();
    host.environment["PATH"] += ":" + scratch_ / "out/bin";
    const auto scope = Scope::Create(Parsed(text), host, scratch_ / "ws");
    std::string kinds;
    const auto found = authoring::Lint(**scope);
    for (const authoring::LintFinding& one : found.value()) {
      absl::StrAppend(&kinds, kinds.empty() ? "" : " ", one.kind);
    }
    return kinds;
  }

  std::string Examples(const std::string& before, const std::string& after) {
    const auto found = authoring::FindWidenings(
        Parsed(before), Parsed(after), scratch_.MakeHost(), scratch_ / "ws");
    std::string examples;
    for (const authoring::Widening& one : found.value()) {
      absl::StrAppend(&examples, one.example, ";");
    }
    return examples;
  }
};

TEST_F(ReviewTest, RequestsAndCredentialsWidenOnlyBeyondTheOldOnes) {
  const auto requests = [](const std::string& fields) {
    return "network { allow_request { host: 'a.test:443' " + fields + " } }";
  };
  const auto credential = [](const std::string& fields) {
    return "network { credential { variable: 'T' host: 'a.test' " + fields +
           " } }";
  };
  const std::string get = "method: 'GET' path: '/v1/**'";
  const std::string less = "method: 'get' path: '/v1/a/*'";
  EXPECT_EQ(Examples("network { allow_host: 'a.test' }", requests("")), "");
  EXPECT_EQ(Examples(requests(get), requests(less)), "");
  EXPECT_EQ(Examples(credential(get), credential(less)), "");
  EXPECT_EQ(Examples(credential(get), ""), "");
  for (const char* more :
       {"method: 'GET'", "path: '/v1/**'", "method: 'GET' path: '/v1*'"}) {
    EXPECT_EQ(Examples(requests(get), requests(more)), "send those requests;");
    EXPECT_THAT(Examples(credential(get), credential(more)),
                HasSubstr("secret"));
  }
  EXPECT_THAT(Examples(credential(""), credential("from_variable: 'OTHER'")),
              HasSubstr("secret"));
  EXPECT_THAT(Examples("network { share_host_network: true }", credential("")),
              HasSubstr("secret"));

  EXPECT_EQ(KindsFound(credential("")), "no-effect");
  EXPECT_THAT(Policy::Parse("version: 1 network { allow_host: '*.test' "
                            "allow_request { host: 'a.test' } }"),
              FailsWith("limits nothing"));
}

TEST_F(ReviewTest, ShowWithoutAPolicyGivesTheOneThatRunsGet) {
  EXPECT_THAT(Output("bailiff policy show | grep ^sandbox"),
              testing::AllOf(HasSubstr("minimum: REDUCED"),
                             HasSubstr("require: FILES_HIDDEN")));
  EXPECT_THAT(Output("bailiff policy show builtin:everyday"),
              HasSubstr("minimum: FULL"));
}

TEST_F(ReviewTest, ShowGivesOriginsAndLoadsAgain) {
  SetPolicy(
      "extends: 'builtin:dev'\nlimits { timeout_ms: 5 }\n"
      "rule { verdict: DENY program: 'x' reason: 'a\\n\\033\"' }");
  const std::string shown =
      Output("bailiff policy show ../policy.txtpb | tee ../shown");
  for (const char* line : {"timeout_ms: 5 } +# policy.txtpb:3\n",
                           "toolchains: true } +# builtin:dev\n",
                           "default_verdict: DENY +# default\n",
                           "program: \"x\".* # policy.txtpb:4\n"}) {
    EXPECT_THAT(shown, ContainsRegex(line));
  }
  EXPECT_THAT(shown, Not(HasSubstr("\x1b")));
  Output(
      "bailiff policy diff ../policy.txtpb ../shown\n"
      "bailiff policy diff ../shown ../policy.txtpb");
}

TEST_F(ReviewTest, TestRunsCasesAndReportsCoverage) {
  SetPolicy(
      "rule { verdict: ALLOW program: 'npm' matches: 'npm test' }\n"
      "rule { id: 'offline' verdict: DENY program: 'curl' }\n"
      "rule { id: 'deploy' verdict: ASK program: 'npm' script: 'deploy' }\n"
      "rule { id: 'idle' verdict: ALLOW program: 'ls' }");
  scratch_.Write("cases", R"(version: 1
      case { request { argv: ["npm", "test"] }
             file { key: "package.json" value: '{"scripts": {"test": "curl x"}}' }
             verdict: DENY rule: "offline" reason: MATCHED_RULE }
      case { request { command: "npm run deploy" }
             file { key: "package.json" value: '{"scripts": {"deploy": "true"}}' }
             verdict: ASK rule: "deploy" })");
  EXPECT_EQ(Output("bailiff policy test ../policy.txtpb ../cases"),
            "policy.txtpb:5: rule idle: no case covers it\n"
            "3 passed, 0 failed, 1 rule not covered\n");
  EXPECT_EQ(Shell("bailiff policy test $P ../cases --require-coverage").status,
            1);

  for (const char* wrong : {"verdict: ALLOW", "verdict: DENY rule: 'idle'",
                            "verdict: DENY reason: PLAN_LIMIT"}) {
    scratch_.Write(
        "cases", absl::StrCat("version: 1 case { request { command: 'curl' } ",
                              wrong, " }"));
    EXPECT_EQ(Shell("bailiff policy test $P ../cases --junit r.xml").status, 1);
    EXPECT_THAT(scratch_.Read("ws/r.xml"),
                HasSubstr("<failure message=\"expected"));
  }
  scratch_.Write("cases",
                 "version: 1 case { request { command: 'ls' } verdict: ALLOW "
                 "file { key: '../escaped' value: '' } }");
  EXPECT_EQ(Shell("bailiff policy test $P ../cases").status, 125);
}

TEST_F(ReviewTest, AReportReplacesNoPolicy) {
  const std::string policy = scratch_.Read("policy.txtpb");
  EXPECT_THAT(Shell("bailiff policy test $P --junit ../policy.txtpb").err,
              HasSubstr("is no XML report"));
  EXPECT_EQ(scratch_.Read("policy.txtpb"), policy);
}

TEST_F(ReviewTest, ReviewsPrintNoVariablesValue) {
  for (const std::string name : {"old", "new"}) {
    scratch_.Write(
        name, "version: 1 env { set { key: 'A_TOKEN' value: 'canary" + name +
                  "' } }");
  }
  for (const char* words :
       {"diff ../old ../new", "lint ../new --ceiling ../old"}) {
    EXPECT_THAT(Shell(absl::StrCat("bailiff policy ", words, " 2>&1")).out,
                AllOf(HasSubstr("A_TOKEN"), testing::Not(HasSubstr("canary"))));
  }
}

TEST_F(ReviewTest, JUnitKeepsTextAsText) {
  const JUnitCase one{"<&\"", "\x1b\xff", JUnitCase::Outcome::kFailed,
                      "]]></a>\nb"};
  scratch_.Write("ws/r.xml", JUnitXml("s", {&one, 1}));
  EXPECT_EQ(Output("python3 -c \"import xml.etree.ElementTree as t\n"
                   "c = t.parse('r.xml').find('.//testcase')\n"
                   "print(c.get('classname'), c.get('name'), c[0].text)\""),
            "<&\" \\x1b\\xff ]]></a>\nb\n");
}

TEST_F(ReviewTest, LintFindsEachKind) {
  for (const char* file : {"out/bin/x", "home/a.pdf", "home/.ssh/id"}) {
    scratch_.Write(file, "");
  }
  const std::string wc = "rule { verdict: ALLOW program: 'wc' ";
  const std::pair<std::string, std::string> cases[] = {
      {wc + "}", ""},
      {wc + "} rule { verdict: DENY program: 'w*' }", "shadowed"},
      {wc + "} rule { verdict: DENY program: 'wc' require_flag: '-l' }", ""},
      {wc + "approved: true } rule { verdict: ASK program: 'wc' }", ""},
      {wc + "} " + wc + "}", "shadowed"},
      {wc + "forbid_flag: '-l' } " + wc + "}", "shadowed"},
      {wc + "may_run: '**' }", "runs-anything"},
      {"rule { verdict: ALLOW program: 'python3*' }", "runs-anything"},
      {"rule { verdict: ALLOW program: 'node' argv_match: '--version' }", ""},
      {"files { write: '" + scratch_ / "out" + "' }", "writable-path"},
      {"env { set { key: 'PATH' value: 'bin:/usr/bin' } }", "writable-path"},
      {"env { pass: ['NPM_TOKEN', 'NODE_ENV', 'AWS_*'] }", "secret"},
      {"env { set { key: 'API_KEY' value: 'x' } }", "secret"},
      {"files { read: ['~/.ssh', '.env', '~/data'] }", "secret secret"},
      {"files { write: ['~', '.git/hooks'] read: '/' }", "broad broad broad"},
      {wc + "network { allow_host: ['*', '*.com:443', '*.a.test'] } }",
       "broad broad"},
      {"env { allow_set: ['**', 'LD*', 'GIT_SSH_COMMAND', 'MY_*'] }",
       "broad broad broad"},
      {"files { write: '/etc/cron.d' } network { allow_host: '*.com.' }",
       "broad broad"},
      {"files { read: ['~/*.pdf', '~/.s*'] }", "secret"},
      {"files { read: '~/*' }", "broad"},
      {"env { set { key: 'USE_AUTH' value: 'false' } }", ""},
      {wc + "may_run: 'bash' }", "runs-anything"},
      {wc + "may_run: '/usr/bin/*' }", "runs-anything"},
      {wc + "may_run: 'sort' }", ""},
      {"network { allow_host: ['localhost', '127.0.0.1:81'] }", "no-effect"},
      {"default_verdict: ALLOW", "broad"}};
  for (const auto& [text, kinds] : cases)
    EXPECT_EQ(KindsFound(text), kinds) << text;
  EXPECT_EQ(Shell("bailiff policy lint $P").status, 1);
  EXPECT_EQ(Output("bailiff policy lint $P --ignore broad"), "0 findings\n");
}

TEST_F(ReviewTest, LintBlamesAPolicyOnlyForItsOwnLines) {
  for (const std::string profile : {"dev", "everyday", "read-only"}) {
    const std::string base = "extends: 'builtin:" + profile + "'\n";
    SetPolicy(base);
    EXPECT_EQ(Output("bailiff policy lint $P"), "0 findings\n");
    SetPolicy(base + "network { allow_host: '*' }");
    EXPECT_THAT(Shell("bailiff policy lint $P").out, HasSubstr("1 finding\n"));
  }
  EXPECT_EQ(Shell("bailiff policy lint builtin:dev").status, 1);
}

TEST_F(ReviewTest, NoReviewPassesWhatARunnerRefuses) {
  for (const char* text :
       {"sandbox { allow_syscall: 'no_such_call' }",
        "network { allow_host: '10.0.0.0/99' }",
        "network { connect_port: 81 listen_port: 81 }",
        "network { share_host_network: true deny_host: 'a.test' }",
        "network { share_host_network: true } sandbox { require: "
        "NETWORK_CONFINED }",
        "network { share_host_network: true } rule { verdict: ALLOW program: "
        "'ls' network { deny_host: 'a.test' } }",
        "network { allow_host: 'a.test' } sandbox { minimum: NONE maximum: "
        "NONE }",
        "sandbox { minimum: NONE maximum: REDUCED require: PRIVATE_TMP }",
        "sandbox { minimum: NONE maximum: NONE require: READS_CONFINED }",
        "files { root_image: '/no/such/folder' }",
        "audit { log: '../ws/log' }"}) {
    SetPolicy(absl::StrCat("default_verdict: ALLOW ", text));
    for (const char* words :
         {"run $P -- ls", "policy show $P", "policy test $P", "policy lint $P",
          "policy diff builtin:dev ../policy.txtpb"}) {
      EXPECT_EQ(Shell(absl::StrCat("bailiff ", words)).status, 125)
          << words << ": " << text;
    }
  }
  scratch_.Write("new", "version: 1");
  EXPECT_EQ(Shell("bailiff policy diff ../policy.txtpb ../new").status, 1);
  Output("cd /; bailiff policy show builtin:dev");
}

TEST_F(ReviewTest, DiffGivesAnExampleOfEachWidening) {
  const std::string git = "rule { verdict: ALLOW program: 'git' ";
  const std::string npm = "rule { verdict: ALLOW program: 'npm' script: ";
  const std::string now = "  (was DENY, now ALLOW);";
  const std::array<std::string, 3> cases[] = {
      {git + "subcommand: 'log' }", git + "subcommand: ['log', 'push'] }",
       "git push" + now},
      {git + "forbid_flag: '-c' }", git + "}", "git -c" + now},
      {git + "argv_match: 'a' }", git + "argv_match: '(a|b\\\\d)' }",
       "git b1" + now},
      {git + "}", git + "in_workspace: true }", "./git" + now},
      {git + "} rule { verdict: DENY program: 'git' subcommand: 'push' }",
       git + "}", "git push" + now},
      {git + "only_in_workspace: true path: './a/git' }",
       git + "only_in_workspace: true path: ['./a/git', './b/git'] }",
       "./b/git" + now},
      {"network { allow_host: '*' }",
       "network { allow_host: ['*', 'localhost:81'] }",
       "connect to localhost:81;"},
      {"", "default_verdict: ALLOW", "any-other-program" + now},
      {"ceiling: 'builtin:dev'",
       "ceiling: 'builtin:dev' default_verdict: ALLOW",
       "./any-other-program" + now},
      {git + "}", git + "may_run: 'ssh' }", "git can start ssh;"},
      {git + "}", git + "network { allow_host: 'a.test' } }",
       "connect to a.test;"},
      {git + "network { deny_host: 'a.test' } }", git + "}",
       "connect to a.test, where it is allowed;"},
      {npm + "'test' }", npm + "['test', 'deploy'] }", "npm run deploy;"},
      {"files { hide: 'keys' }", "", "cat keys;"},
      {"", "files { read: '.env' }", "read .env;"},
      {"files { read: '~/a/b' }", "files { read: '~/a' }", "cat ~/a;"},
      {"env { pass: 'A_*' }", "env { pass: 'A_TOKEN' }", "printenv A_TOKEN;"},
      {"limits { processes: 5 }", "limits { processes: 6 }",
       "run with a limit of 6;"}};
  for (const auto& [before, after, example] : cases) {
    EXPECT_EQ(Examples(before, after), example) << after;
    if (before.starts_with("env") || before.find("argv_match") != before.npos)
      continue;
    EXPECT_EQ(Examples(after, before), "") << "back from " << after;
  }
  const ShellResult result =
      Shell("bailiff policy diff builtin:read-only builtin:dev");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr("allows touch"),
                                HasSubstr("read_only_workspace")));
}

TEST_F(ReviewTest, DiffListsALostDenialThatMayRunCouldPass) {
  const std::string make =
      "rule { verdict: ALLOW program: 'make' may_run: '**' }";
  EXPECT_NE(Examples(make + R"(rule { verdict: DENY program: 'x'
                     args_match: '.*a.*b.*' argv_match: '.*z.*y.*' })",
                     make),
            "");
}

TEST_F(ReviewTest, DiffListsWhatACeilingNowApproves) {
  const std::string git = "rule { verdict: ALLOW program: 'git' ";
  const std::string asks =
      git + "} rule { verdict: ASK program: 'git' subcommand: 'push' }";
  const auto widenings = [&](const std::string& old, const std::string& now) {
    return authoring::FindWidenings(*Parsed(git + "}").Under(Parsed(old), "a"),
                                    *Parsed(git + "}").Under(Parsed(now), "b"),
                                    scratch_.MakeHost(), scratch_ / "ws")
        .value();
  };
  const std::string approves =
      asks + git + "subcommand: 'push' approved: true }";
  const auto found = widenings(asks, approves);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].example, "git push  (was ASK, now ALLOW)");
  EXPECT_TRUE(widenings(approves, asks).empty());
}

TEST_F(ReviewTest, DiffComparesLongListsOfHosts) {
  std::string before = "network { allow_host: 'Other.test.' ";
  std::string after = "network { allow_host: ['other.test:1', 'new.test'] ";
  for (int i = 0; i < 5000; ++i) {
    absl::StrAppend(&before, "allow_host: '*.h", i, ".test' ");
    absl::StrAppend(&after, "allow_host: 'a.b.h", i, ".test:443' ");
  }
  EXPECT_EQ(Examples(before + "}", after + "}"), "connect to new.test;");
}

}  // namespace
}  // namespace bailiff
