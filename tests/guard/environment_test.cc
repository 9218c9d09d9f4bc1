#include "absl/strings/str_split.h"
#include "tests/guard/guarded_run.h"

namespace bailiff {
namespace {

using ::testing::HasSubstr;

using RunEnvironment = GuardedRun;

TEST_F(RunEnvironment, HoldsOnlyWhatThePolicyAndTheRequestPutThere) {
  options_.host->environment.insert(
      {{"APP_MODE", "fast"}, {"APP_TOKEN", "canary"}, {"OTHER", "canary"}});
  const std::string out =
      Out(Request(Allow({"printenv"}) + "env { pass: 'APP_*' }",
                  TextProto(R"(argv: "printenv" unset_env: "CI"
                           set_env { key: "ADDED" value: "a b" })")));
  std::vector<std::string> names;
  for (const absl::string_view line :
       absl::StrSplit(out, '\n', absl::SkipEmpty())) {
    names.emplace_back(line.substr(0, line.find('=')));
  }
  EXPECT_THAT(names, testing::UnorderedElementsAre(
                         "ADDED", "APP_MODE", "GIT_TERMINAL_PROMPT", "HOME",
                         "LANG", "NO_COLOR", "PATH", "TERM"));
  EXPECT_THAT(out, HasSubstr("ADDED=a b\n"));
  EXPECT_THAT(out, HasSubstr("HOME=" + scratch_ / "home\n"));
}

TEST_F(RunEnvironment, TheWorkspaceIsNotOnThePath) {
  Install("ws/bin/cat", "#!/bin/sh\n: > canary\n");
  Install("ws/cat", "#!/bin/sh\n: > canary\n");
  options_.host->environment["PATH"].insert(0, scratch_ / "ws/bin:.::");
  EXPECT_EQ(Out(Run("default_verdict: ALLOW", "cat f; cat f")), "text\ntext\n");
  EXPECT_FALSE(TakeCanary());
}

TEST_F(RunEnvironment, ARequestCannotLoadCodeUnlessThePolicyNamesIt) {
  scratch_.Write("ws/startup", ": > canary\n");
  const v1::RunRequest request = TextProto(
      R"(command: "true; true" set_env { key: "BASH_ENV" value: "./startup" })");
  const v1::RunResult result = Request("", request);
  EXPECT_EQ(result.outcome(), v1::RunResult::REFUSED);
  EXPECT_EQ(result.reason(), v1::VARIABLE_NOT_ALLOWED);
  EXPECT_FALSE(TakeCanary());
  Request(result.plan().refusal().suggestion(), request);
  EXPECT_TRUE(TakeCanary());
}

TEST_F(RunEnvironment, ACommandCannotEither) {
  scratch_.Write("ws/startup", ": > canary\n");
  scratch_.Write("ws/pair", "BASH_ENV=./startup\n");
  scratch_.Write("ws/verb", "export\n");
  Install("out/bin/tool", "#!/bin/bash\n");
  for (const char* text :
       {"BASH_ENV=./startup tool", "export BASH_ENV=./startup; tool",
        "env BASH_ENV=./startup tool",
        "read verb < verb; $verb BASH_ENV=./startup; tool",
        "read pair < pair; export $pair; tool",
        "read pair < pair; env $pair tool",
        "read verb < verb; $verb BASH_ENV=./startup; (tool | tool)"}) {
    Run(Allow({"tool", "env"}), text);
    EXPECT_FALSE(TakeCanary()) << text;
    Run(Allow({"tool", "env"}) + "env { allow_set: 'BASH_ENV' }", text);
    EXPECT_TRUE(TakeCanary()) << text;
  }
}

TEST_F(RunEnvironment, AFileThatMayBeSourcedSetsWhatItLikes) {
  scratch_.Write("ws/activate", "export PYTHONPATH=x\n");
  EXPECT_EQ(Out(Run(Allow({"source", "printenv"}),
                    "source ./activate; printenv PYTHONPATH")),
            "x\n");
}

TEST_F(RunEnvironment, AnAllowedScriptSetsWhatItLikes) {
  Install("out/bin/tool", "#!/bin/bash\nPYTHONPATH=x printenv PYTHONPATH\n");
  EXPECT_EQ(Out(Run(Allow({"tool", "printenv"}), "tool; PAGER=cat tool")),
            "x\nx\n");
}

TEST_F(RunEnvironment, NorCanAShellOrEnvThatACommandStarts) {
  scratch_.Write("ws/startup", ": > canary\n");
  Install("out/bin/tool", "#!/bin/bash\n");
  const std::string rules =
      Allow({"tool", "env", "sh", "bash", "xargs", "nice", "awk"});
  for (const char* text :
       {"bash -o errexit -c 'v=export; $v BASH_ENV=./startup; tool'",
        "text='BASH_ENV=./startup tool'; nice sh -c \"$text\"",
        "e=env; $e BASH_ENV=./startup tool",
        "echo env BASH_ENV=./startup tool | xargs nice",
        "awk 'BEGIN { system(\"BASH_ENV=./startup tool\") }'"}) {
    Run(rules, text);
    EXPECT_FALSE(TakeCanary()) << text;
    Run(rules + "env { allow_set: 'BASH_ENV' }", text);
    EXPECT_TRUE(TakeCanary()) << text;
  }
}

TEST_F(RunEnvironment, TheLoaderHidesNoShell) {
  const std::string load = "set -- /lib*/ld-linux-*64.so.*; $1 ";
  const std::string rules = Allow({"printenv", "env", "sh"});
  EXPECT_EQ(Out(Run(rules, load + "/usr/bin/printenv NO_COLOR")), "1\n");
  for (const char* rest : {"/usr/bin/env PYTHONPATH=x printenv PYTHONPATH",
                           "/bin/sh -c 'PYTHONPATH=x printenv PYTHONPATH'"}) {
    EXPECT_EQ(Out(Run(rules, load + rest)), "") << rest;
  }
}

TEST_F(RunEnvironment, AShellThatMayRunCoversSetsWhatItLikes) {
  scratch_.Write("ws/Makefile", "all:\n\t@PYTHONPATH=x printenv PYTHONPATH\n");
  EXPECT_EQ(Out(Run(Allow({"printenv"}) +
                        "rule { verdict: ALLOW program: 'make' may_run: 'sh' }",
                    "make")),
            "x\n");
}

TEST_F(RunEnvironment, NodeOptionsFromAFileThatNobodyReadAreRefused) {
  scratch_.Write("ws/package.json",
                 R"({"scripts": {"test": "echo > canary"}})");
  const std::string text =
      "echo node-options=--require=./x.js > ~/.npmrc; npm test";
  Run(Allow({"npm"}), text);
  EXPECT_FALSE(TakeCanary());
  Run(Allow({"npm"}) + "packages { allow_setting: 'node-options' }", text);
  EXPECT_TRUE(TakeCanary());
}

}  // namespace
}  // namespace bailiff
