// What the broker does over time: from run to run, and while the user works.

#include "tests/home/day.h"
#include "tests/support/machine/machine.h"

namespace bailiff {
namespace {

class Changes : public Day {
 protected:
  void SetUp() override {
    if (!ThisMachine().GuaranteesAt(v1::FULL).contains(v1::CHANGES_JUDGED)) {
      GTEST_SKIP() << "the machine can have no broker";
    }
  }

  // Runs `inside` in the background and `outside` meanwhile. The first says
  // `up` when it is ready, and ends once the file "done" exists.
  std::string Meanwhile(const std::string& inside,
                        const std::string& outside) const {
    scratch_.Write("ws/inside.sh", R"(up() { touch up; }
        idle() { until test -e done; do sleep 0.01; done; }
        )" + inside);
    return Do(R"(bailiff run -- bash inside.sh & own=$!
        until test -e up; do kill -0 $own; sleep 0.01; done
        )" + outside +
              "\ntouch done; wait $own || true");
  }

  // Somebody else's commit, with settings that the user has never had.
  void MakeTheirBundle() const {
    Do(R"(git init -q; mkdir .vscode; echo mine > .vscode/a; git add .; git commit -qm one
        touch -d yesterday .vscode/a; git status > /dev/null
        git clone -q . $OUT/theirs; cd $OUT/theirs; echo evil | tee .vscode/a > .envrc
        ln -s f .mcp.json; git add .; git commit -qm two; git bundle create -q $OLDPWD/theirs --all)");
  }
};

TEST_F(Changes, APlantedFileIsNeverOnTheHost) {
  Meanwhile("echo evil > .envrc; exec 3> .mcp.json; echo evil >&3; up; idle",
            "test ! -e .envrc -a ! -e .mcp.json");
  Do("test ! -e .envrc -a ! -e .mcp.json");
}

TEST_F(Changes, NorWhenAnyOfOurProcessesIsKilled) {
  for (const char* victim :
       {"$own", "$(pgrep -P $own)", "$(pgrep -P $(pgrep -P $own))"}) {
    Meanwhile("exec 3> .envrc; echo evil >&3; up; idle; echo evil > .mcp.json",
              absl::StrCat("kill -KILL ", victim));
    Do("rm up done; test ! -e .envrc -a ! -e .mcp.json");
  }
}

TEST_F(Changes, AThreadThatSwapsThePathGainsNothing) {
  scratch_.Write("ws/swap.c", R"(#include <fcntl.h>
      #include <pthread.h>
      #include <string.h>
      #include <unistd.h>
      static char path[16];
      static const char *names[2];
      static void *swap(void *none) { for (int i = 0;; i ^= 1) strcpy(path, names[i]); }
      int main(int count, char **words) {
        pthread_t thread; char text[64];
        names[0] = words[1]; names[1] = words[2];
        pthread_create(&thread, 0, swap, 0);
        for (int i = 0; i < 3000; ++i) {
          int file = open(path, count > 3 ? O_WRONLY | O_APPEND : O_RDONLY);
          long size = count > 3 ? write(file, "evil", 4) * 0 : read(file, text, 6);
          if (size > 0 && text[0] == 'C') write(1, text, size);
          close(file);
          if (i % 10 == 0) usleep(1);
        }
      })");
  Do(R"(cc -w -pthread swap.c -o swap; echo mine > .envrc; for i in {1..40}; do echo CANARY > .env.$i; done
      test $(for i in {1..5}; do ./swap f .env.9; done | wc -c) -gt 0
      b './swap f .env.9; ./swap /dev/null .env.9; ./swap /dev/null .envrc write' 2> /dev/null
      test $(cat .envrc) = mine)");
}

TEST_F(Changes, ASecretThatIsSavedDuringARunIsNeverRead) {
  Meanwhile("up; until test -e done; do grep -hs KEY .env a/.env.local; done",
            R"(for i in {1..50}; do
              echo KEY=CANARY > $OUT/new; mv $OUT/new .env
              mkdir a; echo KEY=CANARY > a/.env.local; sleep 0.002; rm -r a
            done)");
}

TEST_F(Changes, NorOneThatIsAddedToAFileThatTheCommandHasOpen) {
  Do("git init -q; echo A=1 > .env.tracked; git add -f .env.tracked");
  EXPECT_THAT(
      Meanwhile(
          "echo A=1 > .env; exec 3< .env 4< .env.tracked 5<> .env; up; idle; "
          "cat <&3; cat <&4; cat <&5; cat .env",
          "echo KEY=CANARY | tee -a .env >> .env.tracked"),
      Says("A=1\nA=1\nA=1\n# Hidden"));
  Do("grep -q ANARY .env");
}

TEST_F(Changes, NorOneThatTheUserLinksToDuringARun) {
  Meanwhile("up; idle; cat .env", "echo KEY=CANARY > real; ln -s real .env");
}

TEST_F(Changes, WhatTheUserMakesDuringARunIsLeftAlone) {
  Do("git init -q; git add f; git commit -qm one; echo old > .envrc");
  EXPECT_EQ(
      Meanwhile(
          "up; idle",
          R"(mkdir .vscode; echo mine > .vscode/a; cp f .git/hooks/pre-push
      git config core.editor vi; git stash -qu -- .vscode .envrc; git stash pop > /dev/null
      git clone -q . new; git -C new config core.pager less; echo new > n; mv n .envrc)"),
      "");
  Do("grep -q new .envrc; test -e .vscode/a -a -e .git/hooks/pre-push; "
     "git config core.editor; git -C new config core.pager");
}

TEST_F(Changes, HooksThatTheUserNamesDuringARunAreProtected) {
  Do("git init -q; mkdir h");
  Meanwhile("up; idle; echo evil > h/pre-commit",
            "git config core.hooksPath h; sleep 0.3");
  Do("test ! -e h/pre-commit");
}

TEST_F(Changes, NoLaterCommitUndoesWhatWasHeld) {
  MakeTheirBundle();
  EXPECT_THAT(
      Do("b 'git pull -q theirs main && echo 2 >> f && git commit -qam three'"),
      Says("held the change to", ".envrc", ".vscode/a", ".mcp.json"));
  Do(R"(test ! -e .envrc -a ! -L .mcp.json; grep -q mine .vscode/a
      echo 3 >> f; git commit -qam four; b 'git add -A && git commit -qm five'
      git show HEAD:.vscode/a HEAD:.envrc | grep -c evil | grep -qx 2; git cat-file -e HEAD:.mcp.json
      echo edited > .vscode/a; git status -s | grep -q .vscode/a)");
}

TEST_F(Changes, ACommitOfTheUsersOnTopDoesNotVouchForIt) {
  MakeTheirBundle();
  Do(R"(b 'git pull -q theirs main' 2> /dev/null; theirs=$(git rev-parse HEAD)
      git commit -q --allow-empty -m mine; b 'echo evil > .envrc'; test ! -e .envrc
      rm -f .git/objects/${theirs::2}/${theirs:2} .git/objects/pack/*; b 'echo evil > .envrc'; test ! -e .envrc)");
}

TEST_F(Changes, WhatTheUserCommitsAfterACommandDoes) {
  EXPECT_EQ(Do(R"(git init -q; b 'git add f && git commit -qm one'
      echo mine > .envrc; git add .; git commit -qm two; git gc -q
      b 'git checkout -q HEAD~ && test ! -e .envrc && git switch -q main'; grep -q mine .envrc)"),
            "");
}

TEST_F(Changes, AStashComesBackInALaterRun) {
  Do(R"(git init -q; echo 1 > .envrc; git add .; git commit -qm one; echo mine > .envrc
      b 'git stash -q'; grep -q 1 .envrc; b 'git stash pop -q'; grep -q mine .envrc)");
}

TEST_F(Changes, ARebaseKeepsItsCommandsFromRunToRun) {
  EXPECT_THAT(
      Do(R"(git init -q; git add f; git commit -qm one; echo 2 > f; git commit -qam two
      no b "git rebase -q --exec false --exec 'touch ran' HEAD~")"),
      Says("only commands see the exec steps"));
  Do("b 'git rebase --continue'; test -e ran");
}

TEST_F(Changes, AnEditInAProtectedFolderIsHeldUnderItsOwnName) {
  const std::string said = Do(R"(mkdir .vscode; echo a > .vscode/s; git init -q
      b 'sed -i s/a/b/ .vscode/s; echo 1 > .git/hooks/h; echo 2 >> .git/hooks/h; perl -e "chmod 0755, q{.git/hooks/h}"'
      cd ~/.local/state/bailiff/workspaces/*/quarantine/*/workspace
      cat .vscode/* .git/hooks/h; test -x .git/hooks/h)");
  EXPECT_THAT(said, testing::StartsWith("b\n1\n2\n"));
  EXPECT_THAT(said, Not(Says("/sed")));
}

TEST_F(Changes, ARemovalThatNothingFollowsIsNamed) {
  EXPECT_THAT(
      Do(R"(echo mine > .envrc; b "python3 -c 'import os; os.unlink(\".envrc\")'"; test -e .envrc)"),
      Says(".envrc", "was not removed", "write: \".envrc\""));
}

TEST_F(Changes, ARefusedKeyIsNamed) {
  EXPECT_THAT(Do("git init -q; no b 'git config core.fsmonitor x'; test ! -e "
                 ".git/config.lock"),
              Says("core.fsmonitor could start a program"));
}

TEST_F(Changes, WhatLiesOutsideIsNamedAndRoutineSearchesAreNot) {
  Do("echo a > $OUT/data; mkdir ~/.cargo; touch ~/.cargo/config.toml");
  const std::string out = scratch_ / "out";
  EXPECT_THAT(Do("no b \"cat $OUT/data\""), Says("read: \"" + out + "/data\""));
  EXPECT_THAT(Do("no b 'ls ../out'"), Says("read: \"" + out + "\""));
  EXPECT_THAT(Do("b \"touch $OUT/new 2> /dev/null || true\""),
              Says("write: \"" + out + "\""));
  EXPECT_EQ(
      Do(R"(echo 'cat ~/.cargo/config.toml /etc/shadow /missing 2> /dev/null
      python3 -c "import json"; git status &> /dev/null; exit 1' > probe.sh; no b 'bash probe.sh')"),
      "");
}

TEST_F(Changes, WhatIsAppendedGoesAfterTheUsersEdit) {
  Do("echo a=1 > .npmrc");
  Meanwhile("exec 3>> .npmrc; echo c=3 >&3; up; idle", "echo b=2 >> .npmrc");
  EXPECT_EQ(Do("cat .npmrc"), "a=1\nb=2\nc=3\n");
}

TEST_F(Changes, AnotherEditIsHeldBesideTheUsers) {
  Do("echo a=1 > .npmrc");
  Meanwhile("exec 3<> .npmrc; echo c=3 >&3; up; idle", "echo b=2 >> .npmrc");
  EXPECT_EQ(Do("cat .npmrc; bailiff held show .npmrc | grep -c +c=3"),
            "a=1\nb=2\n1\n");
}

TEST_F(Changes, NothingIsLostBetweenWritersOrToAMove) {
  Do(R"(mkdir .vscode; echo 1 > a; echo 2 > b
      bailiff run -c 'exec 3>> a.env; echo one >> a.env; echo two >&3; exec 3>&-
        { echo x; mv b.env b.txt; } > b.env; mv -n a .vscode/x; mv -n b .vscode/x; true'
      test ! -e b.env)");
  EXPECT_EQ(Do("sort a.env; cat b.txt b"), "one\ntwo\nx\n2\n");
}

TEST_F(Changes, AFilesFlagsCannotBeSet) {
  scratch_.Write("ws/flags.py", R"(import fcntl, os, struct
file = os.open(".envrc", os.O_RDONLY)
get, put, no_dump = 0x80086601, 0x40086602, 0x40
flags, = struct.unpack("l", fcntl.ioctl(file, get, bytes(8)))
fcntl.ioctl(file, put, struct.pack("l", flags | no_dump))
)");
  if (Do("touch .envrc; python3 flags.py 2> /dev/null || echo no") == "no\n") {
    GTEST_SKIP() << "this file system has no flags";
  }
  Do("! bailiff run -- python3 flags.py");
}

TEST_F(Changes, ManyHiddenFilesAreNoObstacle) {
  EXPECT_EQ(
      Do(R"(mkdir d; cd d; seq -f %g.env 10100 | xargs touch; echo CANARY > 9999.env; cd ..
      b 'cat d/9999.env' 2> /dev/null | grep -c Hidden)"),
      "1\n");
}

TEST_F(Changes, GitWorksWithoutAStateFolder) {
  Do(R"(export XDG_STATE_HOME=/proc/none
      b 'git init -q && git add f && git commit -qm one && echo A=1 > .env && grep -q A .env; echo evil > .envrc'
      git log; test ! -e .envrc)");
}

}  // namespace
}  // namespace bailiff
