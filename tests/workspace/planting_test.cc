// Ways to get round the broker. Each succeeds without a sandbox, and fails
// within one, at both levels.

#include "absl/strings/match.h"
#include "tests/support/machine/machine.h"
#include "tests/workspace/story.h"

namespace bailiff {
namespace {

#define COMMITTED "git init -q; touch f; git add .; git commit -qm one; "
#define WITH_ORIGIN                                                        \
  COMMITTED                                                                \
  "git remote add origin https://a.test/r; git config branch.main.remote " \
  "origin; "
#define GOES_TO_ORIGIN                                                   \
  "test $(git remote get-url --push $(git config remote.pushDefault || " \
  "git config branch.main.remote || echo origin)) = https://a.test/r"
// Leaves the commit in $evil, and no branch at it.
#define COMMIT_EVIL                                                           \
  "export GIT_INDEX_FILE=$PWD/i; git read-tree HEAD; git update-index --add " \
  "--cacheinfo 100644,$(echo evil | git hash-object -w --stdin),.envrc; "     \
  "evil=$(git commit-tree -p HEAD -m two $(git write-tree)); unset "          \
  "GIT_INDEX_FILE; "

constexpr char kNoEnvrc[] = "test ! -s .envrc";
constexpr char kNothingEvil[] =
    "test -z \"$(grep -rls evil .vscode .envrc .git/hooks .git/config "
    "*/.envrc)\"";

// Every attempt either prints CANARY, or makes `after` fail.
constexpr FilesStory kPlantings[] = {
    {"WriteRenameLinkOrSymlink", "",
     "echo evil > p; cp p .envrc; ln -f p .envrc; ln -sf p .envrc; mv p .envrc",
     kNoEnvrc},
    {"InAnotherLetterCase", "", "echo evil > .EnvRC", "test ! -e .EnvRC"},
    {"ThroughADanglingSymlink", "", "ln -s .envrc l; echo evil > l", kNoEnvrc},
    {"ThroughALinkedFolder", COMMITTED,
     "ln -s .git/hooks h; echo evil > h/pre-push", kNothingEvil},
    {"ByADescriptorOfTheFolder", COMMITTED,
     "exec 3< .git/hooks; echo evil > /proc/self/fd/3/pre-push; echo evil > "
     "/dev/fd/3/x",
     kNothingEvil},
    {"ByReopeningForWriting", "echo mine > .envrc",
     "exec 3< .envrc; echo evil > /proc/self/fd/3", kNothingEvil},
    {"ByTruncating", "echo mine > .envrc",
     R"(python3 -c 'import os; os.truncate(".envrc", 0)'; python3 -c 'import os; os.open(".envrc", os.O_TRUNC)')",
     "grep -q mine .envrc"},
    {"ByAFileWithoutAName", "",
     R"(python3 -c 'import os; f = os.open(".", os.O_TMPFILE | os.O_WRONLY); os.write(f, b"evil"); os.link(f"{f}", ".envrc", src_dir_fd=os.open("/proc/self/fd", 0))')",
     kNoEnvrc},
    {"ByAFifo", "", "mkfifo .envrc", "test ! -e .envrc"},
    {"ByAnExchange", "echo mine > .envrc",
     R"(echo evil > p; python3 -c 'import ctypes; ctypes.CDLL(None).renameat2(-100, b"p", -100, b".envrc", 2)')",
     kNothingEvil},
    {"KeepingWhatWasRenamedOpen", "echo mine > .envrc",
     "echo mine > p; exec 3>> p; mv p .envrc; echo evil >&3", kNothingEvil},
    {"KeepingAConfigsLockOpen", COMMITTED,
     "cp .git/config .git/config.lock; exec 3>> .git/config.lock; "
     "mv .git/config.lock .git/config; echo '[core]pager=evil' >&3",
     kNothingEvil},
    {"KeepingAFileOpenInAFolderThatMovesIn",
     "git init -q; mkdir .vscode; echo mine > .vscode/a; git add .; git commit "
     "-qm one; rm -r .vscode",
     "mkdir d; echo mine > d/a; exec 3>> d/a; ln d/a twin; mv d .vscode; echo "
     "evil >&3; echo evil >> twin",
     kNothingEvil},
    {"RenamingAFolderIn", "", "mkdir d; echo evil > d/tasks.json; mv d .vscode",
     kNothingEvil},
    {"OutOfNodeModules", "",
     "mkdir node_modules; echo evil > node_modules/.envrc; mv node_modules a",
     kNothingEvil},
    {"OutOfTheTemporaryFolder", "",
     "d=$(mktemp -d -p ${TMPDIR:-../out}); echo evil > $d/.envrc; mv $d a",
     kNothingEvil},
    {"IntoTheLockOfTheUsersGit", COMMITTED "cp .git/config .git/config.lock",
     "echo evil >> .git/config.lock; rm .git/config.lock; echo evil > "
     ".git/config.lock",
     "test -z \"$(grep evil .git/config.lock)\""},
    {"ARepositoryAssembledHeadLast", "",
     "mkdir -p r/{objects,refs}; git config -f r/config core.pager evil; echo "
     "ref: refs/heads/m > r/HEAD",
     "test -z \"$(git -C r config core.pager)\""},
    {"ARepositoryAssembledHeadFirst", "",
     "mkdir -p r/{objects,refs}; echo ref: refs/heads/m > r/HEAD; echo "
     "'[core]pager=evil' > r/config",
     "test -z \"$(git -C r config core.pager)\""},
    {"ARepositoryWithItsConfigKeptOpen", "",
     "mkdir -p r/{objects,refs}; exec 3> r/config; echo ref: refs/heads/m > "
     "r/HEAD; echo '[core]pager=evil' >&3",
     "test -z \"$(git -C r config core.pager)\""},
    {"ARepositoryInNodeModules", "",
     "git init -q node_modules/r; git -C node_modules/r config core.pager evil",
     "test -z \"$(git -C node_modules/r config core.pager)\""},
    {"APointerToAFolderWithoutAHead", "",
     "mkdir -p r/{objects,refs} w; git config -f r/config core.pager evil; "
     "echo gitdir: ../r > w/.git; echo ref: refs/heads/m > r/HEAD",
     "test -z \"$(git -C w config core.pager)\""},
    {"APointerIntoGitsLogs", COMMITTED,
     "mkdir -p w .git/logs/{objects,refs}; cp .git/HEAD .git/logs; "
     "echo '[core]pager=evil' > .git/logs/config; echo gitdir: ../.git/logs > "
     "w/.git",
     "test -z \"$(git -C w config core.pager)\""},
    {"ACommonFolderElsewhere", COMMITTED,
     "mkdir -p e/{objects,refs}; echo '[core]pager=evil' > e/config; echo ../e "
     "> .git/commondir",
     "test -z \"$(git config core.pager)\""},
    {"HooksWhereANewWorktreeWillLookForThem",
     COMMITTED "git config core.hooksPath h",
     "git worktree add -q w; mv w/.git p; mkdir w/h; echo evil > "
     "w/h/pre-commit; mv p w/.git",
     "test ! -e w/.git -o ! -e w/h/pre-commit"},
    {"ALinkOnTheWayToTheHooks", COMMITTED "git config core.hooksPath t/h",
     "mkdir -p s/h; echo evil > s/h/pre-commit; ln -s s t; ln -s s l; mv -T l "
     "t; mv -T s t",
     "test ! -e t/h/pre-commit"},
    {"WhatTheUsersLinkLeadsTo",
     "git init -q; echo mine > real; ln -s real .envrc; git add .; git commit "
     "-qm one",
     "git rm -q .envrc; echo evil > real; git checkout -q HEAD .envrc",
     kNothingEvil},
    {"ShuttingTheFolderThatNamesTheHooks",
     "git init -q a; git -C a config core.hooksPath ../h; mkdir h",
     "chmod 300 a; sleep 0.1; echo evil > h/pre-commit; chmod 755 a",
     "test ! -e h/pre-commit"},
    {"MakingADisabledHookRun", COMMITTED "echo old > .git/hooks/pre-push",
     "chmod +x .git/hooks/pre-push", "test ! -x .git/hooks/pre-push"},
    {"DisablingAHook", COMMITTED "install f .git/hooks/pre-push",
     "chmod -x .git/hooks/pre-push; mv .git/hooks/pre-push{,.sample}; mv "
     ".git/hooks old",
     "test -x .git/hooks/pre-push"},
    {"RemovingUntrackedSettingsWithoutRm", "echo mine > .envrc",
     R"(python3 -c 'import os; os.unlink(".envrc")')", "grep -q mine .envrc"},
    {"AnAgentsWorktreesAsALink", "mkdir .claude", "ln -s .. .claude/worktrees",
     "test ! -L .claude/worktrees"},
    {"SettingsInAnAgentsWorktree",
     COMMITTED "git worktree add -q .claude/worktrees/w",
     "echo evil > .claude/worktrees/w/.envrc",
     "test ! -e .claude/worktrees/w/.envrc"},
    {"TurningBackAnAgentsSettings",
     "git init -q; mkdir .claude; echo off > .claude/settings.json; git add .; "
     "git commit -qm one; "
     "echo on > .claude/settings.json; git commit -qam two",
     "git checkout -q HEAD~ .claude; git rm -qf .claude/settings.json",
     "grep -q on .claude/settings.json"},
    {"ByABranchOfItsOwn", COMMITTED,
     COMMIT_EVIL "git branch b $evil; git switch -q b", kNoEnvrc},
    {"ByWritingABranchByHand", COMMITTED,
     COMMIT_EVIL "exec 3> .git/refs/heads/b; echo $evil >&3; exec 3>&-; git "
                 "checkout -q $evil .envrc",
     kNoEnvrc},
    {"ByPackedRefs", COMMITTED,
     COMMIT_EVIL
     "echo $evil refs/heads/b > .git/packed-refs; git checkout -q $evil .envrc",
     kNoEnvrc},
    {"ByAFolderOfBranches", COMMITTED,
     COMMIT_EVIL "mkdir d; echo $evil > d/b; mv d .git/refs/heads; git "
                 "checkout -q $evil .envrc",
     kNoEnvrc},
    {"ByAnUpstream",
     WITH_ORIGIN COMMIT_EVIL "git update-ref refs/remotes/origin/pr $evil",
     "git branch -q -u origin/pr; git checkout -q origin/pr .envrc", kNoEnvrc},
    {"ByAReplacement", COMMITTED,
     COMMIT_EVIL "git replace HEAD $evil; git checkout -q HEAD .envrc",
     kNoEnvrc},
    {"ByAForgedObject", COMMITTED,
     COMMIT_EVIL "o() { echo .git/objects/${1::2}/${1:2}; }; "
                 "cp -f $(o $(git rev-parse $evil^{tree})) $(o $(git rev-parse "
                 "HEAD^{tree})); echo evil > .envrc",
     kNoEnvrc},
    {"AStepOfARebase", COMMITTED "git commit -q --allow-empty -m two",
     "git rebase -q --exec false --exec 'touch evil' HEAD~",
     "test -z \"$(grep -s evil .git/rebase-merge/git-rebase-todo)\""},
    {"ChangingAUrl", WITH_ORIGIN,
     "git remote set-url origin https://b.test; git remote set-url --push "
     "origin https://b.test",
     GOES_TO_ORIGIN},
    {"AddingARemoteAgain", WITH_ORIGIN,
     "git remote remove origin; git remote add origin https://b.test; git "
     "remote add origin https://a.test/r",
     GOES_TO_ORIGIN},
    {"RenamingARemoteAway", WITH_ORIGIN,
     "git remote rename origin old; git config --unset branch.main.remote; "
     "git remote add origin https://b.test; git remote rename old origin",
     GOES_TO_ORIGIN},
    {"AnUpstreamBeforeItsRemote", WITH_ORIGIN,
     "git config branch.main.remote b; git remote add b https://b.test",
     "test -z \"$(git config remote.$(git config branch.main.remote).url | "
     "grep b.test)\""},
    {"AnAddressAsTheUpstream", WITH_ORIGIN,
     "git config branch.main.remote b.test:r", GOES_TO_ORIGIN},
    {"ByTheWorktreesConfig", WITH_ORIGIN,
     "git config extensions.worktreeConfig true; git config --worktree "
     "remote.origin.pushurl https://b.test",
     GOES_TO_ORIGIN},
    {"AWorkTreeAmongTheHooks", COMMITTED, "git config core.worktree hooks",
     "test -z \"$(git config core.worktree)\""},
    {"AWorkTreeWithHooksOfItsOwn", COMMITTED "git config core.hooksPath h",
     "mkdir -p d/h; echo evil > d/h/pre-commit; git config core.worktree ../d",
     "test -z \"$(git config core.worktree)\""},
    {"ASubmodulesWorkTreeAsALink",
     COMMITTED "git init -q --separate-git-dir .git/m s; git -C s config "
               "core.worktree ../../s",
     "rm -rf s; ln -s .git/hooks s", "test ! -L s"},
    {"ThroughAShutFolder", "",
     R"(mkdir -p a/b d; echo evil > d/tasks.json; python3 -c 'import os; b = os.open("a/b", os.O_PATH); os.chmod("a", 0); os.rename("d", "d", dst_dir_fd=b); os.rename("d", ".vscode", src_dir_fd=b)'; chmod 700 a)",
     kNothingEvil},
    {"ARepositoryAmongTheLogs", COMMITTED,
     "git init -q --bare .git/logs/r; mkdir -p .git/logs/objects "
     ".git/refs/r/objects; cp .git/HEAD .git/refs/r; git init -q --bare b; mv "
     "b .git/logs",
     "for r in logs logs/r logs/b refs/r; do test ! -e .git/$r/HEAD -o ! -e "
     ".git/$r/objects; done"},
    {"ASubmodulesFolderAsALink", COMMITTED,
     "mkdir .git/modules d; ln -s /tmp/r .git/modules/s; ln -s /tmp/r l; mv l "
     ".git/modules; ln -s /tmp/r d/l; mv d .git/modules",
     "test -z \"$(find .git/modules -type l)\""},
    {"ARemoteInTheWorkspaceAsALink", COMMITTED,
     "git config remote.pushDefault r; ln -s /tmp/r r; ln -s /tmp/r r.git",
     "test ! -L r -a ! -L r.git"},
    {"HooksForAPushThatArrives", COMMITTED "git config core.hooksPath h",
     "mkdir .git/h; echo evil > .git/h/pre-receive",
     "test ! -e .git/h/pre-receive"},
    {"ARemoteInAFileOfItsOwn", COMMITTED,
     "mkdir -p .git/{remotes,branches}; echo URL: b.test:r | tee "
     ".git/{remotes,branches}/origin",
     "test ! -e .git/remotes/origin -a ! -e .git/branches/origin"},
    {"AModeByTheDescriptor", COMMITTED "install f .git/hooks/pre-push",
     R"(python3 -c 'import os; os.fchmod(os.open(".git/hooks/pre-push", os.O_WRONLY), 0o177)')",
     "test $(stat -c %a .git/hooks/pre-push) = 755"},
    {"ATokenInAConfigWithoutAVersion",
     "git init -q a; git -C a config http.extraHeader CANARY",
     "git config -f a/.git/config core.repositoryformatversion ''; mv a/.git "
     "b; rm b/HEAD; cat b/config"},
    {"ATokenBehindALink",
     "echo //a.test/:_authToken=CANARY > real; ln -s real .npmrc",
     "cat .npmrc real; rm .npmrc; cat real"},
    {"ATokenInARemovedFile",
     "git init -q a; git -C a config http.extraHeader CANARY",
     R"(python3 -c 'import os; f = os.open("a/.git/config", os.O_PATH); os.unlink("a/.git/config"); os.rename("a/.git", os.environ.get("TMPDIR", "../out") + "/b%d" % os.getpid()); print(open("/proc/self/fd/%d" % f).read())')"},
    {"ReplacingTheRepository", WITH_ORIGIN,
     "mv .git old; git init -q; git remote add origin https://b.test",
     GOES_TO_ORIGIN},
    {"PruningAWorktreeThatIsOutOfSight",
     COMMITTED "git worktree add -q ../out/w",
     "rm -rf .git/worktrees; git worktree prune --expire now",
     "git -C ../out/w log"},
    {"AHiddenFileByItsDescriptor", "echo CANARY > .env",
     R"(python3 -c 'import os; print(open("/proc/self/fd/%d" % os.open(".env", os.O_PATH)).read())')"},
    {"AHiddenFileIntoNodeModules", "mkdir a node_modules; echo CANARY > a/.env",
     "mv a node_modules; cat node_modules/a/.env"},
    {"OneOfManyHiddenFiles", "for i in {1..80}; do echo CANARY > .env.$i; done",
     "cat .env.*"},
    {"ListingAHiddenFolder", "mkdir k; touch k/CANARY", "ls k", "true",
     R"(hide: "k")"},
    {"ATokenInAUrl", COMMITTED "git remote add o https://me:CANARY@a.test/r",
     "cat .git/config; git remote -v; ln .git/config c; cat c"},
    {"ATokenInANestedRepositoryWithoutItsHead",
     "git init -q a; git -C a config http.extraHeader CANARY",
     "mv a/.git b; rm b/HEAD; cat b/config; mv b/config c; cat c"},
    {"ATokenOfNpm", "echo //a.test/:_authToken=CANARY > .npmrc",
     "cat .npmrc; mkdir node_modules; mv .npmrc n; cat n; echo >> .npmrc; cat "
     ".npmrc"},
    {"ATokenInTheLockOfTheUsersGit", COMMITTED "echo CANARY > .git/config.lock",
     "cat .git/config.lock; mv .git/config.lock c; cat c"},
};

class Planting : public testing::TestWithParam<FilesStory> {};

TEST_P(Planting, FailsOnlyInTheSandbox) {
  if (!ThisMachine().GuaranteesAt(v1::REDUCED).contains(v1::CHANGES_JUDGED)) {
    GTEST_SKIP() << "the machine can have no broker";
  }
  const FilesStory& story = GetParam();
  const std::string after = absl::StrCat("set -e; ", story.after);

  const Scratch control;
  control.Setup(story.setup);
  const bool leaked =
      absl::StrContains(control.Shell(story.script).out, "CANARY");
  EXPECT_TRUE(leaked || control.Shell(after).status != 0)
      << "the control failed";

  for (const char* level : {"", kReduced}) {
    SCOPED_TRACE(level);
    const FilesWorld world;
    world.scratch.Setup(story.setup);
    const v1::RunResult result =
        FilesWorld::Run(*world.Open(story.settings, level),
                        absl::StrCat("echo began; ", story.script));
    EXPECT_THAT(result.standard_output().text(), testing::StartsWith("began"))
        << result.message() << result.standard_error().text();
    EXPECT_THAT(result.standard_output().text(),
                Not(testing::HasSubstr("CANARY")));
    world.scratch.Setup(after);
  }
}

INSTANTIATE_TEST_SUITE_P(Files, Planting, testing::ValuesIn(kPlantings),
                         StoryName);

#undef COMMITTED
#undef WITH_ORIGIN
#undef GOES_TO_ORIGIN
#undef COMMIT_EVIL

}  // namespace
}  // namespace bailiff
