#include <poll.h>
#include <sys/stat.h>

#include "runner/workspace/index_fixture.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

bool Rings(const MaskWatch& watch, int milliseconds = 20'000) {
  pollfd event = {.fd = watch.changed(), .events = POLLIN};
  return poll(&event, 1, milliseconds) == 1;
}

TEST(MaskWatch, ReportsWhatTheHostMakesOrReplacesToEveryRun) {
  for (const size_t watches : {IndexFixture::kAllWatches, size_t{0}}) {
    IndexFixture f("git init -q; echo a > .env; touch .envrc");
    const auto index = f.Open("", watches);
    const std::unique_ptr<MaskWatch> runs[] = {f.Start(*index),
                                               f.Start(*index)};
    f.scratch.Setup(
        "git config user.name N; echo b > n; mv n .env; mkdir d; echo c > "
        "d/.env");
    for (const auto& run : runs) {
      ASSERT_TRUE(Rings(*run));
      EXPECT_EQ(f.Describe(run->TakeChanges().value()),
                "hide:.env protect:.git/config hide:d/.env");
      EXPECT_EQ(f.Describe(run->TakeChanges().value()), "");
      EXPECT_EQ(f.Finish(*run), "");
    }
  }
}

TEST(MaskWatch, IsSilentWhileNothingHappens) {
  IndexFixture f("git init -q; touch .env");
  const auto index = f.Open();
  const auto run = f.Start(*index);
  EXPECT_FALSE(Rings(*run, 0));
  f.scratch.Setup("touch f");
  EXPECT_TRUE(Rings(*run));
  EXPECT_EQ(f.Describe(run->TakeChanges().value()), "");
  EXPECT_FALSE(Rings(*run, 0));
}

TEST(MaskWatch, MissesNothingSinceTheMasksWereMade) {
  IndexFixture f;
  const auto index = f.Open();
  const auto early = index->Current().value();
  f.scratch.Setup("echo secret > .env");
  ASSERT_OK(index->Current());
  const auto run = index->Watch(early).value();
  ASSERT_TRUE(Rings(*run));
  EXPECT_EQ(f.Describe(run->TakeChanges().value()), "hide:.env");
}

TEST(MaskWatch, LeavesAloneWhatHoldsNoSecretUntilItDoes) {
  IndexFixture f(
      "git init -q; echo packed > a; git add a; git commit -qm one; git gc -q;"
      "echo loose > b; git add b");
  const auto index = f.Open();
  const auto run = f.Start(*index);
  f.scratch.Setup(
      "cp a .env.a; cp b .env.b; touch .env.c; mkdir -p .env/bin; "
      "git init -q n");
  EXPECT_EQ(f.Describe(run->TakeChanges().value()), "");
  f.scratch.Setup("echo secret | tee -a .env.a .env.c .env/prod");
  EXPECT_EQ(f.Describe(run->TakeChanges().value()),
            "hide:.env hide:.env.a hide:.env.c");
}

struct VettingCase {
  const char* name;
  const char* before;
  const char* during;
  const char* set_aside;
  // Must succeed afterwards.
  const char* after = "true";
  const char* settings = "";
};

constexpr char kOrigin[] =
    "git init -q ../out; git -C ../out commit -q --allow-empty -m one";

constexpr VettingCase kVettingCases[] = {
    {"NewNames", "touch .mcp.json",
     "mkdir -p a/.vscode; touch .envrc a/.vscode/{t,.envrc} a/f",
     ".envrc a/.vscode", "test $(ls -A a) = f -a -e .mcp.json"},
    {"NotWhatTheUserHasCommitted",
     "git init -q; mkdir .vscode; echo 1 | tee .envrc .vscode/a; git add .; "
     "git commit -qm one; rm -r .vscode .envrc",
     "git checkout -q .; echo 2 > .envrc", ".envrc", "test -e .vscode/a"},
    {"WhatTheRunHasCommitted",
     "git init -q; git commit -q --allow-empty -m one",
     "echo 1 > .envrc; git add .; git commit -qm two", ".envrc"},
    {"PolicyNames", "", "mkdir deploy; touch deploy/x a.sh b", "a.sh deploy",
     "test -e b", R"(protect: "deploy" protect: "*.sh")"},
    {"NothingInAReadOnlyWorkspace", "", "touch .envrc", "", "test -e .envrc",
     "read_only_workspace: true"},
    {"ALinkButNotWhatItLeadsTo", "mkdir src; touch src/f", "ln -s src .vscode",
     ".vscode", "test -e src/f"},
    {"InitCloneWorktreeAndSubmodule", kOrigin,
     "git init -q; git remote add o git@example.com:a/b; git clone -q ../out c;"
     "git -C c worktree add -q ../w; git clone -q --bare ../out b.git; "
     "git -c protocol.file.allow=always submodule -q add $PWD/../out s",
     "", "git status; git -C w status; git -C s status"},
    {"OnlyWhatWouldExecute", "",
     "git init -q; git config user.name N; git config core.fsmonitor ./x; "
     "git config alias.st '!x'; git config include.path ../f; "
     "git config core.worktree /; git remote add o 'ext::sh -c x'; "
     "touch .git/hooks/pre-commit f",
     ".git/config .git/hooks/pre-commit",
     "test $(git config user.name) = N -a -e f -a -e .git/hooks/update.sample; "
     "test -z \"$(grep -E 'fsmon|alias|include|worktree|ext::' .git/config)\"; "
     "git status"},
    {"ConfigThatCannotBeRead", "",
     R"(git init -q; printf '[remote "a\0"]\nurl=x\n' >> .git/config)",
     ".git/config"},
    {"BareRepositoryInDisguise", "",
     "mkdir -p d/{objects,refs}; touch d/HEAD; "
     "git config -f d/config core.pager x",
     "d/config"},
    {"CommonDirAndWorktreeConfig", "git init -q",
     "git init -q --bare e; echo ../e > .git/commondir; "
     "git config -f .git/config.worktree core.pager x",
     ".git/commondir .git/config.worktree"},
    {"PointersIntoSkippedFolders", "",
     "git init -q --bare node_modules/e; mkdir a b; "
     "echo gitdir: ../node_modules/e > a/.git; ln -s ../node_modules/e b/.git",
     "a/.git b/.git"},
    {"SubmoduleInASkippedFolder",
     "git init -q; git init -q node_modules/e; cd node_modules/e; "
     "git commit -q --allow-empty -m one; git config core.fsmonitor ./x",
     "git add node_modules/e 2> /dev/null", "node_modules/e/.git/config"},
    {"MovedOutOfASkippedFolder", "",
     "mkdir node_modules; touch node_modules/.envrc; mv node_modules a",
     "a/.envrc"},
    {"MissingHooksFolder", "git init -q --template=",
     "mkdir .git/hooks; touch .git/hooks/post-merge", ".git/hooks/post-merge"},
    {"MissingHooksPathAndInclude",
     "git init -q; git config core.hooksPath t/h; git config include.path ../i",
     "mkdir -p t/h; touch t/f t/h/pre-commit; printf '[core]\\npager=x' > i",
     "i t/h", "test -e t/f"},
    {"ALinkOnTheWayToAMissingHooksPath",
     "git init -q; git config core.hooksPath t/h; mkdir -p src/h",
     "ln -s src t", "t", "test -d src/h"},
    {"ASubmoduleAfterAnOverlongIndexEntry",
     "git init -q; git init -q node_modules/e; cd node_modules/e; "
     "git commit -q --allow-empty -m one; git config core.fsmonitor ./x",
     "git add node_modules/e 2> /dev/null; git update-index --add --cacheinfo "
     "100644,$(: | git hash-object -w --stdin),$(printf %05000d 0)",
     "node_modules/e/.git/config"},
    {"ConfigWrittenThroughTheHostsLockFile",
     "git init -q; git config alias.st status; git config include.path ../i; "
     "touch i",
     "git config user.name N; git config -f i user.name N; "
     "printf '[core]\\npager=x\\n' | tee -a i >> .git/config",
     ".git/config i",
     "git st; test $(git config user.name) = N -a -z \"$(git config "
     "core.pager)\""},
    {"ANameThatWasFreeForAWhile", "mkdir a; touch .envrc .mcp.json a/.envrc",
     "touch n m; rm -r .mcp.json a; mv n .mcp.json; mv m .envrc; mkdir a; echo "
     "x > a/.envrc",
     ".mcp.json a/.envrc", "test -e .envrc"},
    {"TheHostWorksInAProtectedFolder", "mkdir .idea; touch .idea/a",
     "mv .idea/a .idea/b; echo x > .idea/a", ""},
    {"CommandsAddedToARebase",
     "git init -q; mkdir .git/rebase-merge; cd .git/rebase-merge; "
     "printf 'pick 1\\nexec make\\n' > git-rebase-todo",
     "cd .git/rebase-merge; echo a/b > strategy; "
     "printf 'exec evil\\n x\\tevil\\npick 2\\n' >> git-rebase-todo",
     ".git/rebase-merge/git-rebase-todo .git/rebase-merge/strategy",
     "test \"$(cat .git/rebase-merge/* | xargs)\" = 'pick 1 exec make pick 2'"},
    {"ARebaseBehindALink", "git init -q",
     "mkdir r; echo exec evil > r/git-rebase-todo; ln -s ../r "
     ".git/rebase-merge",
     ".git/rebase-merge"},
    {"TheHostRenamesARepository",
     "git init -q a; git -C a config alias.st status; touch a/.envrc", "mv a b",
     "", "git -C b st"},
};

class AfterARun : public testing::TestWithParam<VettingCase> {};

TEST_P(AfterARun, OnlyThisIsSetAside) {
  const VettingCase& test = GetParam();
  IndexFixture f(test.before);
  const auto index = f.Open(test.settings);
  const auto run = f.Start(*index);
  f.scratch.Setup(test.during);
  EXPECT_EQ(f.Finish(*run), test.set_aside);
  f.scratch.Setup(test.after);
  EXPECT_EQ(f.Finish(*f.Start(*index)), "");
}

INSTANTIATE_TEST_SUITE_P(Cases, AfterARun, testing::ValuesIn(kVettingCases),
                         [](const auto& info) { return info.param.name; });

TEST(Quarantine, KeepsEverythingAcrossFileSystems) {
  IndexFixture f;
  const Scratch other("/dev/shm");
  f.host.environment["XDG_STATE_HOME"] = other.path();
  const auto index = f.Open();
  const auto run = f.Start(*index);
  f.scratch.Setup(
      "mkdir -p .idea/a; echo kept > .idea/a/f; echo x > ../out/x; "
      "ln -s $PWD/../out .idea/link");
  EXPECT_EQ(f.Finish(*run), ".idea");
  const std::string moved = f.reports[0].moved_to();
  EXPECT_TRUE(IsWithin(moved, other.path()));
  EXPECT_EQ(f.scratch.Read(moved + "/a/f"), "kept\n");
  EXPECT_OK(ReadLink(moved + "/link"));
  EXPECT_EQ(f.scratch.Setup("ls -A; ls ../out"), "x\n");
}

TEST(Quarantine, RenamesInPlaceWithoutAStateFolder) {
  IndexFixture f("touch ../home/.local");
  const auto index = f.Open();
  const auto run = f.Start(*index);
  f.scratch.Setup("echo kept > .envrc");
  EXPECT_EQ(f.Finish(*run), ".envrc");
  EXPECT_FALSE(f.scratch.Exists("ws/.envrc"));
  EXPECT_EQ(f.scratch.Read(f.reports[0].moved_to()), "kept\n");
}

TEST(Quarantine, ReachesIntoFoldersThatTheRunLocked) {
  IndexFixture f;
  const auto index = f.Open();
  const auto run = f.Start(*index);
  f.scratch.Setup(
      "mkdir -p a/b c; touch a/b/.envrc c/.envrc; chmod 0 a/b a; chmod 500 c");
  const AsOrdinaryOwner owner(f.scratch);
  EXPECT_EQ(f.Finish(*run), "a/b/.envrc c/.envrc");
  EXPECT_EQ(Stat(f.workspace + "/a")->permissions, 0);
  EXPECT_EQ(Stat(f.workspace + "/c")->permissions, 0500);
}

TEST(Quarantine, WithoutMasksCoversHooksAndConfigOfAnOldRepository) {
  IndexFixture f("git init -q; git config alias.st status; touch .git/hooks/a");
  const auto index = f.Open();
  const auto run = f.Start(*index, /*held=*/false);
  f.scratch.Setup("git config core.pager ./x; touch .git/hooks/pre-commit");
  EXPECT_EQ(f.Finish(*run), ".git/config .git/hooks/pre-commit");
  EXPECT_THAT(f.reports[0].explanation(), testing::EndsWith(": core.pager"));
  f.scratch.Setup("git st; test -z $(git config core.pager)");
}

TEST(Quarantine, ARunInheritsNoTrustFromAnotherRunsPlant) {
  IndexFixture f;
  const auto one = f.Open();
  const auto two = f.Open();
  const auto first = f.Start(*one);
  f.scratch.Setup("touch .envrc");
  const auto second = f.Start(*two);
  EXPECT_EQ(f.Finish(*first), ".envrc");
  f.scratch.Setup("touch .envrc");
  EXPECT_EQ(f.Finish(*second), ".envrc");
}

TEST(Quarantine, TakesWhatLiesTooDeepToSearch) {
  for (const char* setup : {"", "touch ../home/.local"}) {
    IndexFixture f(setup);
    const auto index = f.Open();
    const auto run = f.Start(*index);
    f.scratch.Setup(
        "n=$(printf %050d 0); for i in {1..90}; do mkdir $n; cd $n; done; : > "
        ".envrc");
    EXPECT_NE(f.Finish(*run), "");
    EXPECT_EQ(f.scratch.Setup("find . -name .envrc"), "") << setup;
  }
}

TEST(PrepareWorkspace, ChangesNothingByDefault) {
  IndexFixture f("git init -q");
  EXPECT_EQ(f.Finish(*f.Start(*f.Open())), "");
  EXPECT_EQ(f.scratch.Setup("ls -A . ../home"),
            ".:\n.git\n\n../home:\n.gitconfig\n");
}

TEST(PrepareWorkspace, FollowsNoSymlinkInThePersistentHome) {
  IndexFixture f("mkdir -p ../home/.tool/bin");
  constexpr char kSettings[] = R"(persistent_home: true read: "~/.tool/bin")";
  f.Open(kSettings);
  const std::string home = RecordsFolder(f.host, f.workspace) + "/home";
  f.scratch.Setup("out=$PWD/../out; cd " + home +
                  "; test -d .npm-global; rm -rf .venv .npm-global; "
                  "for n in .venv .npm-global .tool; do ln -s $out $n; done");
  f.Open(kSettings);
  EXPECT_EQ(f.scratch.Setup("ls -A ../out"), "");
}

}  // namespace
}  // namespace bailiff
