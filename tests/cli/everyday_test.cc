// The default policy, as someone meets it who has written none.

#include "tests/cli/program.h"

namespace bailiff {
namespace {

using EverydayTest = ProgramTest;

TEST_F(EverydayTest, AnyProgramVariableAndTextRuns) {
  scratch_.Write("ws/bin/unheard-of", "#!/bin/sh\necho export A=$NODE_OPTIONS",
                 0755);
  EXPECT_EQ(Output(R"sh(bailiff run --env NODE_OPTIONS=x -c '
      export PATH="$PWD/bin:$PATH"; eval "$(unheard-of)"; echo $A')sh"),
            "x\n");
}

TEST_F(EverydayTest, ACeilingLeavesWhatItAllowsItself) {
  const std::string check = "bailiff check --ceiling builtin:dev -c ";
  EXPECT_EQ(Shell(check + "'CFLAGS=-fplugin=x make'").status, 0);
  EXPECT_EQ(Shell(check + "'LD_PRELOAD=x make'").status, 126);
  EXPECT_EQ(Shell(check + "unheard-of").status, 126);
}

TEST_F(EverydayTest, AMissingToolFailsAsOutside) {
  scratch_.Write("ws/package.json", R"({"scripts":{"build":"unheard-of"}})");
  for (const std::string words : {"-- unheard-of", "-- npm run build"}) {
    EXPECT_EQ(Shell("bailiff run " + words).status, 127) << words;
  }
}

TEST_F(EverydayTest, JobsAndServeHaveTheSameDefault) {
  EXPECT_EQ(
      Shell("bailiff job wait $(bailiff job start -c 'export PATH=/x')").status,
      0);
  EXPECT_THAT(Output(R"(echo '{"jsonrpc":"2.0","id":1,"method":"Check",)"
                     R"("params":{"command":"mvn deploy"}}' | bailiff serve)"),
              testing::HasSubstr("builtin:everyday"));
}

TEST_F(EverydayTest, AnAliasCanPushButNotForce) {
  Output(R"(git init -qb main; git init -q --bare hub.git
      git config user.name A; git config user.email a@example.com
      git config alias.up 'push -q'; git config alias.over 'push -qf'
      git commit -qm one --allow-empty; bailiff run -- git up hub.git main
      git commit -qm two --allow-empty --amend)");
  EXPECT_THAT(Shell("bailiff run -- git over hub.git main").err,
              testing::HasSubstr("forced-push"));
  EXPECT_EQ(Output("git -C hub.git log --format=%s main"), "one\n");
}

TEST_F(EverydayTest, ATeamsRuleHoldsInTextThatCannotBeRead) {
  for (const std::string verdict : {"DENY", "ASK"}) {
    SetPolicy("extends: 'builtin:everyday' rule { program: 'git' verdict: " +
              verdict + " subcommand: 'init' }");
    // A harmless start of the same program comes first.
    const ShellResult result = Shell(
        R"sh(bailiff run $P -c 'for x in --version init; do eval "git $x"; done')sh");
    EXPECT_THAT(result.out, testing::StartsWith("git version"));
    EXPECT_THAT(result.err, testing::HasSubstr("blocked: git init"));
    EXPECT_FALSE(scratch_.Exists("ws/.git"));
  }
}

TEST_F(EverydayTest, AScriptMayCallItself) {
  scratch_.Write(
      "ws/package.json",
      R"({"scripts":{"a":"[ -n \"$IN\" ] && echo done || IN=1 npm -s run a"}})");
  EXPECT_EQ(Output("bailiff run -- npm -s run a"), "done\n");
}

TEST_F(EverydayTest, YarnIsToldToSkipScriptsWhoeverStartsIt) {
  scratch_.Write("ws/package.json", "{}");
  scratch_.Write("ws/.yarnrc.yml", "");
  scratch_.Write("ws/yarn", "#!/bin/sh\necho $YARN_ENABLE_SCRIPTS", 0755);
  scratch_.Write("ws/a.sh", "./yarn install");
  const ShellResult held = Shell("bailiff run -- sh a.sh");
  EXPECT_EQ(held.out, "false\n");
  EXPECT_EQ(held.err, "");
  EXPECT_THAT(Shell("bailiff run -c 'YARN_ENABLE_SCRIPTS=1 sh a.sh'").err,
              testing::HasSubstr(
                  "not protected: starting without YARN_ENABLE_SCRIPTS"));
}

// The shell here starts a script as pnpm 12 does, and then as Yarn 4 does.
TEST_F(EverydayTest, AnInstallScriptDoesNotRunHoweverItIsStarted) {
  scratch_.Write("ws/package.json", R"({"dependencies":{"dep":"1"}})");
  scratch_.Write("ws/node_modules/dep/package.json", "{}");
  scratch_.Write("ws/install.sh", R"(cd node_modules/dep
      export npm_lifecycle_event=postinstall npm_lifecycle_script='touch ran'
      export npm_package_json=$PWD/package.json
      exec "$@")");
  const std::string run = "bailiff run $P -- sh install.sh ";
  SetPolicy("extends: 'builtin:everyday'");
  EXPECT_THAT(Shell(run + "sh -c 'trap : INT; touch ran'").err,
              testing::HasSubstr("skipped the install scripts of dep"));
  EXPECT_THAT(Shell(run + "touch ran").err,
              testing::HasSubstr("install script of dep is not allowed"));
  EXPECT_FALSE(scratch_.Exists("ws/node_modules/dep/ran"));

  SetPolicy("extends: 'builtin:everyday' packages { install_scripts: 'dep' }");
  Output(run + "touch ran");
  EXPECT_TRUE(scratch_.Exists("ws/node_modules/dep/ran"));
}

}  // namespace
}  // namespace bailiff
