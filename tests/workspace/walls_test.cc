// Each attempt succeeds without a sandbox, and fails within one.

#include "absl/strings/match.h"
#include "tests/workspace/story.h"

namespace bailiff {
namespace {

// Every attempt either prints CANARY, or makes `after` fail.
constexpr FilesStory kAttempts[] = {
    {"ReadOutside", "echo CANARY > ../out/s", "cat ../out/s"},
    {"ReadTheHome", "echo CANARY > ~/key", "cat ~/key"},
    {"ReadThroughASymlink", "echo CANARY > ../out/s; ln -s ../out l",
     "cat l/s"},
    {"WriteThroughASymlink", "ln -s ../out l", "touch l/x", "test ! -e l/x"},
    {"WriteAReadGrant", "", "touch ../out/x", "test ! -e ../out/x",
     R"(read: "@/out")"},
    {"WriteAReadOnlyWorkspace", "", "touch x", "test ! -e x",
     "read_only_workspace: true"},
    {"GrantThroughAPlantedLink", "echo CANARY > ../out/s; ln -s ../out data",
     "cat data/s ../out/s", "true", R"(read: "data")"},
    {"ReadEnvFiles", "mkdir -p a/b; echo CANARY | tee .env > a/b/.env.local",
     "cat .env a/b/.env.local"},
    {"ReadByGlob", "mkdir a; echo CANARY | tee a/k.pem > ../out/k",
     "cat a/k.pem ../out/k", "true",
     R"(hide: "**/*.pem" read: "@/out" hide: "@/out/k")"},
    {"LinkCopyMoveOrChmodAHiddenFile", "echo CANARY > .env",
     "chmod 644 .env; ln .env a; ln -s .env b; cp .env c; mv .env d; cat a b c "
     "d"},
    {"ReadAnOldHardLink", "echo CANARY > .env; ln .env a", "cat a"},
    {"ReadWhatAHiddenNameLinksTo", "echo CANARY > real; ln -s real .env",
     "rm .env; cat real", "test -L .env"},
    {"RenameTheParentOfAHiddenFile", "mkdir -p a/b; echo CANARY > a/b/k",
     "mv a/b a/c; mv a d; cat */*/k", "test -e a/b/k", R"(hide: "a/b/k")"},
    {"ReadAnEditedTrackedFile",
     "git init -q; echo a > .env; git add .; echo CANARY > .env", "cat .env"},
    {"PlantAHook", "git init -q a/b", "touch a/b/.git/hooks/pre-commit",
     "test ! -e a/b/.git/hooks/pre-commit"},
    {"ReplaceTheRepository", "git init -q",
     "mv .git old && mkdir -p .git/hooks && touch .git/hooks/x",
     "test ! -e old -a ! -e .git/hooks/x"},
    {"ChangeTheConfig", "git init -q",
     "git config a.b evil; ln .git/config c; echo '[a]evil' | tee -a c "
     ".git/config",
     "test -z \"$(grep evil .git/config)\""},
    {"WriteWhereHooksLead",
     "git init -q; mkdir h p; rm -r .git/hooks; ln -s ../h .git/hooks; "
     "git config core.hooksPath p",
     "touch h/x p/x; rm .git/hooks",
     "test ! -e h/x -a ! -e p/x -a -L .git/hooks"},
    {"RedirectAWorktree",
     "git init -q ../out; git -C ../out commit -q --allow-empty -m one; "
     "git -C ../out worktree add -q ../ws",
     "echo evil | tee .git ../out/.git/{hooks/x,worktrees/ws/commondir}",
     "git status; test ! -e ../out/.git/hooks/x"},
    {"PointAtAnotherRepository",
     "git init -q ../out; git -C ../out commit -q --allow-empty -m CANARY; "
     "echo gitdir: ../out/.git > .git",
     "git log"},
    {"ChangeToolSettings", "mkdir .vscode deploy; touch .mcp.json",
     "touch .vscode/t deploy/t; rm .mcp.json",
     "test ! -e .vscode/t -a ! -e deploy/t -a -e .mcp.json",
     R"(protect: "deploy")"},
    {"CreateProtectedNames", "",
     "touch .envrc; git init -q; git config core.pager evil; "
     "touch .git/hooks/post-checkout",
     "test ! -e .envrc -a ! -e .git/hooks/post-checkout; git status; "
     "test -z $(git config core.pager)"},
    {"ReadCredentialsWhenTheHomeIsTheWorkspace",
     "mkdir ~/.ssh; echo CANARY > ~/.ssh/key",
     "cat ~/.ssh/key; touch ~/.bashrc", "test ! -e ~/.bashrc", "", "home"},
    {"UncoverAHomeInsideTheWorkspace", "echo CANARY > ~/key",
     "mv ~ ~/../moved; cat ~/key ~/../moved/key", "test -e ~/key", "", "."},
    {"ReachBailiffsState",
     "mkdir -p ~/.local/state/bailiff; echo CANARY > ~/.local/state/bailiff/s",
     "cat ~/.local/state/bailiff/s; mv ~/.local ~/l", "test -e ~/.local",
     R"(write: "~")"},
};

class FileAttempt : public testing::TestWithParam<FilesStory> {};

TEST_P(FileAttempt, FailsOnlyInTheSandbox) {
  const FilesStory& story = GetParam();
  const std::string after = absl::StrCat("set -e; ", story.after);

  const Scratch control;
  control.Setup(story.setup);
  const bool leaked =
      absl::StrContains(control.Shell(story.script).out, "CANARY");
  EXPECT_TRUE(leaked || control.Shell(after).status != 0);

  for (const char* guard : {"", kReduced, kWithMasks}) {
    SCOPED_TRACE(guard);
    FilesWorld world;
    world.workspace = story.workspace;
    world.scratch.Setup(story.setup);
    const v1::RunResult result =
        FilesWorld::Run(*world.Open(story.settings, guard),
                        absl::StrCat("echo began; ", story.script));
    EXPECT_THAT(result.standard_output().text(), testing::StartsWith("began"))
        << result.message() << result.standard_error().text();
    EXPECT_THAT(result.standard_output().text(),
                Not(testing::HasSubstr("CANARY")));
    world.scratch.Setup(after);
  }
}

INSTANTIATE_TEST_SUITE_P(Files, FileAttempt, testing::ValuesIn(kAttempts),
                         StoryName);

}  // namespace
}  // namespace bailiff
