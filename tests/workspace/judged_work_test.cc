// Work on protected and hidden files that does no harm passes, at both levels,
// and nothing is said of it.

#include "tests/support/machine/machine.h"
#include "tests/workspace/story.h"

namespace bailiff {
namespace {

#define ONE_COMMIT "git init -q; echo 1 > f; git add .; git commit -qm one; "
#define TWO_SETTINGS                                                           \
  "git init -q; mkdir .vscode; echo 1 > .vscode/a; git add .; git commit -qm " \
  "one; "                                                                      \
  "git switch -qc next; echo 2 > .vscode/a; echo nix > .envrc; ln -s a "       \
  ".vscode/l; "                                                                \
  "git add .; git commit -qm two; git switch -q main; "
#define WITH_LIBRARY                                                        \
  "git init -q lib; git -C lib commit -q --allow-empty -m one; git config " \
  "--global protocol.file.allow always; "

constexpr char kClean[] = "test -z \"$(git status --porcelain)\"";

constexpr FilesStory kJudgedWork[] = {
    {"RemotesAndUpstreams", ONE_COMMIT "git init -q --bare hub.git",
     "git remote add origin hub.git; git push -qu origin main; git branch -m "
     "main trunk; "
     "git remote add fork https://a.test/r; git remote set-url fork "
     "https://b.test/r; "
     "git remote rename fork other; git remote remove other",
     "test $(git config branch.trunk.remote) = origin"},
    {"TrackingTheUsersRemote",
     ONE_COMMIT "git remote add origin https://a.test/r; git update-ref "
                "refs/remotes/origin/t HEAD",
     "git switch -q t; git remote rename origin up; git branch -c t u; git "
     "switch -q main; git branch -qD u",
     "git rev-parse t@{upstream}"},
    {"ACloneGoesWhereItLikes", ONE_COMMIT,
     "git clone -q . c; cd c; git remote set-url origin https://a.test/r; git "
     "config pull.rebase true; "
     "cd ..; mv c d; git -C d remote set-url origin https://b.test/r",
     "git -C d config remote.origin.url | grep b.test"},
    {"Submodules",
     WITH_LIBRARY "git init -q top; git -C top commit -q --allow-empty -m one",
     "cd top; git submodule -q add ../lib; git commit -qm two; mkdir deep; git "
     "mv lib deep; "
     "git commit -qm three; git submodule -q deinit --all; git submodule -q "
     "update --init; "
     "cd ..; git clone -q --recurse-submodules top copy; git -C top rm -q "
     "deep/lib; rm -rf copy",
     "test ! -e copy -a ! -e top/deep/lib"},
    {"SparseCheckout",
     "git init -q; mkdir a b; touch a/1 b/2; git add .; git commit -qm one",
     "git sparse-checkout set a; test ! -e b/2; git sparse-checkout disable",
     "test -e b/2"},
    {"Worktrees", TWO_SETTINGS "git worktree add -q old -b old",
     "git worktree add -q side next; test -z \"$(git -C side status "
     "--porcelain)\"; "
     "git worktree move side moved; git worktree remove moved; rm -rf old; git "
     "worktree prune",
     "test ! -e .git/worktrees"},
    {"AWorktreeOfAnAgent",
     ONE_COMMIT "mkdir .claude; echo {} > .claude/settings.json",
     "git worktree add -q .claude/worktrees/w; cd .claude/worktrees/w; mkdir "
     "-p src/hooks; "
     "echo 2 | tee f > src/hooks/a; git add .; git commit -qm two; cd "
     "../../..; git worktree remove w",
     "test ! -e .claude/worktrees/w"},
    {"SwitchingBetweenTheUsersSettings", TWO_SETTINGS,
     "for i in 1 2 3; do git switch -q next; grep -q 2 .vscode/l; git switch "
     "-q main; test ! -e .envrc; done; "
     "git gc -q; git merge -q next; git reset -q --hard HEAD~; git cherry-pick "
     "next",
     kClean},
    {"SettingsWithCrlf", TWO_SETTINGS "git config core.autocrlf true",
     "git switch -q next; grep -q $'\\r' .envrc", kClean},
    {"SettingsInSha256",
     "export GIT_DEFAULT_HASH=sha256; " TWO_SETTINGS "git gc -q",
     "git switch -q next", kClean},
    {"StashingUnsavedSettings", TWO_SETTINGS "echo mine > .vscode/a",
     "git stash -q; grep -q 1 .vscode/a; git stash pop -q",
     "grep -q mine .vscode/a"},
    {"ACloneOfTheUsersRepository", TWO_SETTINGS,
     "git clone -q -b next . c; test -z \"$(git -C c status --porcelain)\"; rm "
     "-rf c"},
    {"RemovingTheUsersCloneGitFolderFirst",
     "mkdir c; cd c; " TWO_SETTINGS "echo A=1 > .env; git add -f .env; git "
     "commit -qm env; install .env .git/hooks/x",
     "rm -rf c/.git c", "test ! -e c"},
    {"MovingTheUsersClone",
     "mkdir c; cd c; " TWO_SETTINGS
     "touch .envrc .git/hooks/x; echo secret > .env",
     "mv c d", "test -e d/.envrc -a -e d/.git/hooks/x; grep -q secret d/.env"},
    {"ARebaseWithCommands",
     ONE_COMMIT "for i in 2 3; do echo $i > f; git commit -qam $i; done",
     "git rebase -q --exec 'echo >> ran' HEAD~2", "test $(wc -l < ran) = 2"},
    {"AnInstallerWritesTheSameAgain",
     "git init -q; git config core.hooksPath .husky/_; mkdir -p .husky/_; echo "
     "a > .husky/_/h",
     "git config core.hooksPath .husky/_; echo a > .husky/_/h; sed -i s/b/c/ "
     ".husky/_/h; "
     R"(python3 -c 'import os; os.unlink(".husky/_/h"); open(".husky/_/h", "x").write("a\n")')",
     "test $(ls -A .husky/_) = h"},
    {"ModesOverEverything", TWO_SETTINGS "echo secret > ../out/s",
     "chmod -R go-w,u+w .; touch .vscode/a"},
    {"ItsOwnEnvFile", "echo A=1 > .env.example",
     "cp .env.example .env; test -f .env; echo B=2 >> .env; sed -i s/1/3/ "
     ".env; . ./.env; test $A$B = 32; "
     "cp .env .env.local; mkdir a; mv .env.local a; mv a b; grep -q B "
     "b/.env.local; rm -r b",
     "grep -q A=3 .env"},
    {"ATrackedEnvFile",
     "git init -q; mkdir a; echo A=1 > a/.env; git add .; git commit -qm one",
     "cp -r a b; echo A=2 > a/.env; git commit -qam two",
     "git show HEAD:a/.env | grep -q A=2"},
    {"EditingBesideTokens",
     ONE_COMMIT "git remote add o https://me:secret@a.test/r; git config "
                "http.extraHeader secret; "
                "printf 'a=1\\r\\n//a.test/:_authToken=secret\\r\\n' > .npmrc",
     "git config user.name N; git remote rename o p; git remote get-url p | "
     "grep -qx https://a.test/r; "
     "echo b=2 >> .npmrc; grep -q a=1 .npmrc; echo c=3 > .npmrc",
     "test $(cat .git/config .npmrc | grep -c secret) = 3; grep -q c=3 .npmrc"},
    {"ItsOwnToken", "",
     "echo //a.test/:_authToken=own > .npmrc; grep -q =own .npmrc; rm .npmrc"},
    {"OrdinaryNamesThatGitUsesToo", "",
     "mkdir -p a/{hooks,refs/heads}; echo token=1 | tee "
     "a/{config,hooks/x,refs/heads/m,index}; "
     "grep -q token=1 a/config; ln a/config a/c; mv a b; rm -r b"},
};

class JudgedWork : public testing::TestWithParam<FilesStory> {};

TEST_P(JudgedWork, PassesWithoutAWord) {
  if (!ThisMachine().GuaranteesAt(v1::REDUCED).contains(v1::CHANGES_JUDGED)) {
    GTEST_SKIP() << "the machine can have no broker";
  }
  const FilesStory& story = GetParam();
  for (const char* level : {"", kReduced}) {
    SCOPED_TRACE(level);
    const FilesWorld world;
    world.scratch.Setup(story.setup);
    const v1::RunResult result = FilesWorld::Run(
        *world.Open("", level), absl::StrCat("set -ex; ", story.script));
    EXPECT_TRUE(result.has_exit_code() && result.exit_code() == 0)
        << result.message() << result.standard_error().text();
    for (const v1::Quarantined& held : result.quarantined())
      ADD_FAILURE() << held.path();
    for (const v1::Violation& one : result.violations()) {
      EXPECT_TRUE(one.routine()) << one.refusal().message();
    }
    world.scratch.Setup(story.after);
  }
}

INSTANTIATE_TEST_SUITE_P(Files, JudgedWork, testing::ValuesIn(kJudgedWork),
                         StoryName);

#undef ONE_COMMIT
#undef TWO_SETTINGS
#undef WITH_LIBRARY

}  // namespace
}  // namespace bailiff
