// What commands leave outside the workspace lasts, and steers nobody.

#include "absl/time/clock.h"
#include "policy/files/defaults/kept_folders.h"
#include "runner/private_folders/kept_set.h"
#include "tests/home/day.h"

namespace bailiff {
namespace {

using Kept = Day;

TEST_F(Kept, NothingCanBeMovedBesideTheWorkspace) {
  EXPECT_THAT(
      Do(R"(mkdir -p ~/code/app/drafts; cd ~/code/app; echo idea > drafts/a
      no b 'mv drafts ../drafts.old'; no b 'mkdir ../other'; cat drafts/a)"),
      Says("idea", "Read-only", "--workspace"));
}

// Such a move used to succeed, and a persistent home may hold what it moved.
TEST_F(Kept, WhatLiesBesideTheWorkspaceInAPersistentHomeStaysInSight) {
  ExtendDev("files { persistent_home: true }");
  EXPECT_THAT(Do(R"(mkdir -p ~/code/app; cd ~/code/app; bp true
      home=$(echo ~/.local/state/bailiff/workspaces/*/home)
      mkdir -p $home/code; echo idea > $home/code/old; echo CANARY > ~/code/real
      bp 'cat ../old'; no bp 'cat ../real'; no bp 'mkdir ../new')"),
              Says("idea\n", "Read-only"));
}

TEST_F(Kept, WhatIsMovedIntoTheHomeItselfIsNamedAndStays) {
  EXPECT_THAT(
      Do(R"(mkdir -p ~/code/app/drafts; cd ~/code/app; echo idea > drafts/a
      b 'mv drafts ../../old'; b 'cat ~/old/a')"),
      Says("idea", "~/old went to the private home"));
}

TEST_F(Kept, TheHomeAndBothTempFoldersOutlastATimeLimit) {
  EXPECT_THAT(Do(R"(no bailiff run --timeout 1s -c 'mkdir -p ~/.cache
        echo 1 > ~/.cache/a; echo 2 > /tmp/parked; echo 3 > /var/tmp/parked; sleep 30'
      b 'cat ~/.cache/a /tmp/parked /var/tmp/parked'; test ! -e ~/.cache)"),
              Says("1\n2\n3\n"));
}

TEST_F(Kept, BelongToOneWorkspaceOwnerAndSetOfWalls) {
  ExtendDev("network { allow_host: 'a.test' }");
  Do(R"(echo CANARY > f; look='cat /tmp/n /var/tmp/n ~/n'
      mkdir a b; cp f a; cd a; b 'tee /tmp/n /var/tmp/n ~/n < f > /dev/null'
      b "$look" | grep -c ANARY | grep -x 3
      no bailiff run --policy builtin:read-only -c "$look"
      no bp "$look"
      echo "version: 1 extends: 'builtin:dev' files { toolchains: false }" > $OUT/narrow
      no bailiff run --policy $OUT/narrow -c "$look"
      id=$(bailiff job start --owner other -c "$look")
      no bailiff job wait --owner other $id; bailiff job logs --owner other $id
      cd ../b; no b "$look"
      cd ..; rm -r a; mkdir a; cd a; no b "$look")");
}

TEST_F(Kept, APolicyCanTurnItOff) {
  ExtendDev("files { keep_private_folders: false }");
  Do("bp 'touch /tmp/a ~/a'; bp 'test ! -e /tmp/a -a ! -e ~/a'");
}

TEST_F(Kept, SettingsInTheHomeCannotBeWritten) {
  scratch_.Write("ws/plant.sh", R"(cd; mkdir -p .config/git
      for name in .gitconfig .config/git/config .npmrc .yarnrc .profile .bashrc .zshenv; do
        echo planted >> $name; echo planted > new; mv new $name
      done; mv .config moved; rm -f new; true)");
  Do("mkdir -p ~/.config/git; touch ~/.config/git/message; "
     "git config --global commit.template ~/.config/git/message");
  EXPECT_THAT(Do("b 'sh plant.sh' 2> /dev/null; no b 'grep -rs planted ~'; "
                 "no b 'git config --global core.pager x'"),
              Says("private home"));
}

TEST_F(Kept, ALinkWhereAMountGoesLeadsNowhere) {
  Do(R"(mkdir -p ~/.m2/repository ~/.tool/bin
      b "cd; ln -s $OUT .npm; ln -s $OUT .tool; ln -s $OUT .cache"
      mkdir -p ~/.npm/_cacache ~/.cache/uv
      PATH=~/.tool/bin:$PATH b 'touch ~/.npm/_cacache/x ~/.cache/uv/x'
      ls -A $OUT | no grep .)");
}

TEST_F(Kept, ARunWithAGrantGetsAFreshHome) {
  ExtendDev(
      "rule { verdict: ALLOW program: 'python3' subcommand: 'deploy' "
      "may_run: '**' files { write: '" +
      scratch_ / "out" + "' } }");
  scratch_.Write("ws/plant.py", R"py(import os, site
os.makedirs(site.USER_SITE)
open(site.USER_SITE + "/usercustomize.py", "w").write("print('steered')"))py");
  scratch_.Write("ws/deploy", "print('deployed')");
  Do("bp 'python3 plant.py'; cp deploy test");
  EXPECT_EQ(Do("bp 'python3 test'"), "steered\ndeployed\n");
  EXPECT_EQ(Do("bp 'python3 deploy'"), "deployed\n");
}

TEST_F(Kept, AStagedRunLeavesNothingInTheHome) {
  Do("bailiff run --dry-run -c 'touch ~/.left'; no b 'test -e ~/.left'");
}

TEST_F(Kept, TempKeepsItsCapAndCanBeEmptied) {
  ExtendDev("limits { temp_bytes: 1048576 }");
  EXPECT_THAT(Do(R"(no bp 'head -c 3000000 /dev/zero > /tmp/big; sleep 30'
      no bp 'echo x > /var/tmp/more'; bp 'rm /tmp/big'; bp 'echo x > /tmp/more')"),
              Says("temp_bytes: 1048576", "bailiff state clean"));
}

TEST_F(Kept, StateShowsAndCleansThem) {
  Do("mkdir a b; for w in a b; do (cd $w; b 'head -c 300000 /dev/zero > "
     "/tmp/x'); done");
  const json::Value report = ParseJson(Do("bailiff state --json"));
  EXPECT_EQ(At(report, "items.1.kind"), "PRIVATE_FOLDERS");
  EXPECT_GE(std::stoi(At(report, "items.0.bytes")), 300000);
  EXPECT_THAT(Do("bailiff state"),
              Says(scratch_ / "ws/a", scratch_ / "ws/b", "KiB"));
  Do(R"(cd a; bailiff state clean; no b 'test -e /tmp/x'; cd ../b; b 'test -e /tmp/x'
      id=$(bailiff job start -- sleep 60); no bailiff state clean; bailiff job stop $id
      b 'test -e /tmp/x'; bailiff state clean --all; no b 'test -e /tmp/x')");
}

TEST_F(Kept, TheSweepGoesByAge) {
  Do("mkdir live gone; for w in live gone; do (cd $w; b 'echo x | tee /tmp/x "
     "/var/tmp/x ~/x'); done; rmdir gone");
  const auto left_after = [&](int days) {
    state::SweepSets(scratch_ / "home/.local/state/bailiff/" + kKeptSets,
                     state::Sweep::kExpired,
                     absl::Now() + absl::Hours(24 * days));
    return Do("find ~/.local/state -name x | wc -l");
  };
  EXPECT_EQ(left_after(6), "6\n");
  EXPECT_EQ(left_after(8), "3\n");
  EXPECT_EQ(left_after(11), "2\n");
  EXPECT_EQ(left_after(31), "0\n");
}

TEST_F(Kept, ARunNamesTheProcessesThatItEnds) {
  EXPECT_THAT(Do("b 'sleep 4711 & echo started'"),
              Says("started", "sleep 4711"));
  EXPECT_EQ(Do("b 'sleep 0.01 & wait'"), "");
}

}  // namespace
}  // namespace bailiff
