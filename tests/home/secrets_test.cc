// Secrets stay out, and tools still start.

#include "tests/home/day.h"

namespace bailiff {
namespace {

using Secrets = Day;

TEST_F(Secrets, AHiddenEnvFileReadsAsCommentsAndTheResultSaysSo) {
  Do("echo KEY=CANARY > .env");
  EXPECT_THAT(Do("b 'cat .env' | no grep -v '^#'; b 'grep -r blue .'"),
              Says(".env is hidden", "read: \".env\""));
  EXPECT_EQ(Do("b 'ls -l .env > /dev/null'"), "");
}

TEST_F(Secrets, TheCommentsNeitherReplaceTheFileNorAreCommitted) {
  scratch_.Write("ws/try.sh", R"(
      cp .env copy; mv copy .env; cat copy > .env; sed -i s/a/b/ .env; rm copy
      git add -A; git add -f .env; git add --renormalize .; git update-index --add .env
      git commit -qam two; git commit -qm three .env; git stash -a; git stash pop; true)");
  for (const char* tracking : {"", "echo old > .env; git add .env;"}) {
    Do(absl::StrCat("rm -rf .git .env; git init -q; ", tracking, R"(
        git add f try.sh; git commit -qm one; echo KEY=CANARY > .env; echo more >> f
        b 'sh try.sh'; grep -q ANARY .env
        git log --all --reflog -p | no grep 'Hidden by'; git diff --cached | no grep 'Hidden by')"));
  }
}

TEST_F(Secrets, TheOtherUsualSpellingsAreHiddenAndTemplatesAreNot) {
  EXPECT_THAT(Do(R"(git init -q
      for name in .env~ .env-prod .env_old prod.env PROD.ENV .dev.vars .dev.vars.x .env.local.bak; do
        echo KEY=CANARY > $name
      done
      for name in example.env .env-sample .dev.vars.example; do echo KEY=shown > $name; done
      mkdir build.env; echo KEY=shown > build.env/a
      b 'grep -r KEY . | wc -l; git status -s | wc -l')"),
              Says("4\n5\n"));
}

TEST_F(Secrets, TheMendForWritingAHiddenNameWorks) {
  EXPECT_THAT(Do("echo KEY=CANARY > ci.env; no b 'echo A=1 > ci.env'"),
              Says("write: \"ci.env\""));
  ExtendDev("files { write: 'ci.env' }");
  Do("bp 'echo A=1 > ci.env'; grep -q A=1 ci.env");
}

TEST_F(Secrets, TheHomeAsWorkspaceShowsOnlyDotNamesKnownToBeHarmless) {
  EXPECT_THAT(
      Do(R"(cd; mkdir -p .config/unknown .nvm/etc .local/bin .local/share/unknown
      echo CANARY | tee .nvm/etc/npmrc .unknown .config/unknown/token .local/share/unknown/db > /dev/null
      echo shown | tee notes .editorconfig .local/bin/tool > /dev/null
      b 'grep -rs -e ANARY -e shown . | wc -l; git config --get user.name')"),
      Says("3\nTest\n"));
}

TEST_F(Secrets, AWorkspaceInACredentialsFolderIsRefused) {
  EXPECT_THAT(Do(R"(mkdir -p ~/.ssh/old $OUT/aws; ln -s $OUT/aws ~/.aws
      for folder in ~/.ssh ~/.ssh/old $OUT/aws; do
        cd $folder; echo CANARY > key; no b 'cat key'
      done)"),
              Says("holds credentials"));
}

TEST_F(Secrets, AJobsRecordKeepsNoneThatItWasGiven) {
  Do(R"(export MY_API_TOKEN=CANARY-4711
      id=$(bailiff job start -e MY_API_TOKEN -c 'echo "using $MY_API_TOKEN"')
      bailiff job wait $id > /dev/null; bailiff job get --json $id
      id=$(bailiff job start -- true --password CANARY-4712); bailiff job wait $id
      bailiff job list; no grep -a CANARY ~/.local/state/bailiff/jobs/{jobs.db*,output/*/status})");
}

TEST_F(Secrets, LogsAsTextSpellOutWhatWouldMisleadAReader) {
  EXPECT_EQ(
      Do(R"(printf 'a\342\200\256b\n' > f; id=$(bailiff job start -- cat f)
      bailiff job wait $id > /dev/null 2>&1; bailiff job logs --text $id)"),
      "a\\u{202e}b\n");
}

}  // namespace
}  // namespace bailiff
