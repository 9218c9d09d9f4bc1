// `bailiff undo`, `redo` and `history`, as they are used with no policy.

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/home/day.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;

class UndoCommand : public Day {
 protected:
  // `tree` describes the workspace, `same NAME` compares it with what `save
  // NAME` saw, and `last` is the newest checkpoint's id. `job TEXT` starts a
  // job that waits after TEXT until `finish`, and `later` lets Bailiff look at
  // what it has left.
  std::string Try(const std::string& text) const {
    return Do(absl::StrCat(R"sh(
        tree() { find . -mindepth 1 -printf '%p %y %m %l\n' | sort
                 find . -type f -exec cksum {} + | sort; }
        save() { tree > $OUT/../tree-$1; }
        same() { tree | diff $OUT/../tree-$1 -; }
        last() { bailiff history | head -1 | cut -d' ' -f1; }
        q() { "$@" 2> /dev/null; }
        await() { for i in $(seq 3000); do "$@" && return; sleep 0.01; done; false; }
        job() { JOB=$(bailiff job start -c "rm -f /tmp/go; $1; echo ready; until [ -e /tmp/go ]; do sleep 0.02; done; ${2:-:}")
                await sh -c "bailiff job logs $JOB | grep -q ready"; }
        finish() { b 'touch /tmp/go'; bailiff job wait $JOB; }
        later() { sleep 0.8; }
        repo() { git init -qb main; mkdir src; echo 1 > src/a; ln -s a src/link
                 git add .; git commit -qm one; echo draft > notes; }
        kept() { find $HOME/.local/state/bailiff/workspaces/*/checkpoints -name '*.before'; }
        )sh",
                           text));
  }

  void ExtendEveryday(const std::string& text) {
    SetPolicy("extends: 'builtin:everyday' " + text);
  }
};

TEST_F(UndoCommand, BringsBackADeletedRepository) {
  EXPECT_THAT(Try(R"(repo; save old
      q b 'rm -rf .git src notes f' || true; test ! -e src; save new
      bailiff undo; same old; git fsck; bailiff redo; same new)"),
              Says("took back", "rm -rf .git src notes f", "redid"));
}

TEST_F(UndoCommand, BringsBackANestedRepositoryWithItsHooksAndConfig) {
  Try(R"(mkdir sub; (cd sub; repo; git config core.pager cat
      echo true > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit); save old
      b 'rm -rf sub'; bailiff undo; same old)");
}

TEST_F(UndoCommand, TakesBackGitsWorkAndPassesOverWhatOnlyRead) {
  Try(R"(repo; save 0; b 'git add . && git commit -qm two'; save 1
      b 'git switch -qc side && git mv src lib && git commit -qm three && git gc -q'
      b 'git config user.name Other; git remote add up ../up'
      bailiff undo; bailiff undo; same 1
      sleep 1; touch src/a; b 'cat f; git status; mkdir -p src; rm -f none; touch t; rm t; : >> notes'
      git status > /dev/null; bailiff undo; git fsck; test $(git rev-list --count HEAD) = 1
      no bailiff undo)");
}

TEST_F(UndoCommand, ListsAndShowsWhatEachChanged) {
  const std::string said = Try(R"(repo
      b 'echo 2 > src/a; mv notes memo; rm f; git commit -qam two'; first=$(last)
      b 'echo 3 > src/a'; bailiff history; bailiff history show $first
      bailiff undo; bailiff history -n 1; bailiff history show $(last))");
  EXPECT_THAT(said,
              Says("  deleted f\n  moved   notes -> memo\n  changed src/a\n",
                   ".git/...  (git's internals:", "    -1\n    +2\n",
                   "echo 3 > src/a  (undone)", "    -2\n    +3\n"));
  EXPECT_THAT(said, Not(HasSubstr("objects")));
  EXPECT_THAT(Try("no bailiff history show 123; no bailiff undo --to ''"),
              Says("no checkpoint or mark '123'", "--to needs"));
}

TEST_F(UndoCommand, AFolderStandsForWhatItHeldInTheList) {
  EXPECT_THAT(Try("mkdir a; touch a/{1..20}; b 'rm -r a f'; bailiff history"),
              Says("  deleted a/\n  deleted f\n  and 20 more\n"));
}

TEST_F(UndoCommand, GoesBackToAMarkAndForwardAgain) {
  Try(R"(repo; b 'echo 0 > zero'; save 0; bailiff history mark 'turn 1'
      b 'mv src lib; echo 2 > lib/a'; save 1; one=$(last)
      b 'mv lib/a top; rm -r lib'; b 'echo 3 >> top'; save 3; three=$(last)
      bailiff undo --dry-run --to 'turn 1'; same 3
      bailiff undo --to 'turn 1'; same 0; no bailiff undo --to 'turn 1'
      bailiff redo; same 1; bailiff redo --to $three; same 3; no bailiff redo
      bailiff undo --to $one; same 0)");
}

TEST_F(UndoCommand, AWrongUndoCanBeRedoneAfterOtherWork) {
  Try(R"(b 'echo 1 > a'; bailiff undo; b 'echo 2 > b'; bailiff redo; test -e a -a -e b
      bailiff undo; test ! -e a -a -e b)");
}

TEST_F(UndoCommand, NamesEveryLaterChangeAndChangesNothing) {
  EXPECT_THAT(
      Try(R"(for n in edited forged deleted gone fine; do echo old > $n; done
      b 'for n in edited forged deleted fine; do echo new > $n; done; rm gone; mkdir made'
      echo mine >> edited; rm deleted; echo mine > gone; touch made/mine
      cp -p forged ../time; echo own > forged; touch -r ../time forged
      save now; no bailiff undo; same now
      bailiff undo --skip-conflicts; grep -q old fine; echo new > fine; same now)"),
      Says("edited  (conflict: it has changed since",
           "forged  (conflict: it has changed since",
           "deleted  (conflict: it has been removed since",
           "gone  (conflict: something else", "mine would be left in it",
           "--skip-conflicts", "left out 5 conflicts"));
}

TEST_F(UndoCommand, AConflictAtTheEndOfAStretchChangesNothing) {
  Try(R"(b 'echo 1 > a'; first=$(last); b 'echo 2 > b'; echo mine > a
      no bailiff undo --to $first; test -e b)");
}

TEST_F(UndoCommand, WhatTheUserHasPutRightIsNoConflict) {
  Try(R"(repo; save old; b 'echo 2 > src/a; sed -i s/d/x/ notes; touch new; rm f'
      git checkout -q src/a f; rm new; touch notes; bailiff undo; grep -q draft notes)");
}

TEST_F(UndoCommand, ARepositoryIsLeftWholeAndKeepsObjectsThatAreInUse) {
  Try(R"(repo; b 'git add . && git commit -qm two'; git branch keep
      bailiff undo; git fsck; git cat-file -e keep:notes; no git cat-file -e HEAD:notes
      b 'echo 2 > f; git commit -qam three'; git commit -q --allow-empty -m mine
      no bailiff undo; bailiff undo --skip-conflicts
      git fsck; git diff --cached --quiet; test $(git rev-list --count HEAD) = 3)");
}

TEST_F(UndoCommand, TheUsersEditDuringAJobIsNotTheJobs) {
  Try(R"(echo old > a; job 'echo job | tee a > b' 'echo again >> b'; later
      echo mine | tee a > b; finish
      bailiff undo; grep -qx mine b; no grep -q again b
      no bailiff undo; grep -q mine a)");
}

TEST_F(UndoCommand, NamesWhatARunningCommandHasOpen) {
  EXPECT_THAT(
      Try(R"(echo 0 > db; b 'echo 1 > db'; job 'exec 3>> db; (while :; do echo row >&3; sleep 0.02; done) & :'
      later; b 'sleep 0.2; touch x'; bailiff history; bailiff undo; no bailiff undo
      finish; bailiff undo; grep -qx 1 db; no grep -q row db)"),
      Says("an earlier command has it open: db", "(running)",
           "a running command has it open: db", "still running"));
}

TEST_F(UndoCommand, EachCommandOfAResidentHasItsOwn) {
  EXPECT_THAT(
      Try(R"(r() { bailiff run --resident main -c "$@"; }; trap 'bailiff resident stop --all' EXIT
      echo 0 > db; r 'rm f'
      r '(exec 3>> db; until [ -e /tmp/go ]; do echo row >&3; sleep 0.02; done; exec 3>&-; touch late; sleep 600) &
         until grep -q row db; do sleep 0.01; done'
      r 'sleep 0.2; echo 1 > a'; bailiff undo; test ! -e a -a ! -e f; no bailiff undo
      r 'touch /tmp/go; until [ -e late ]; do sleep 0.01; done'
      bailiff undo; test ! -e late; bailiff undo --skip-conflicts; bailiff undo; test -e f)"),
      Says("an earlier command has it open: db"));
}

TEST_F(UndoCommand, SurvivesAKillOfBailiff) {
  EXPECT_THAT(Try(R"(repo; save old
      killed() { bailiff run -c "$1; touch up; sleep 600" & own=$!
                 await test -e up; kill -KILL $own; wait $own || true; }
      killed 'rm notes; mv src lib; echo 2 > lib/a; exec 3>> f; echo more >&3'
      bailiff history; bailiff undo; same old
      killed 'echo theirs > notes'; later; echo mine >> notes; no bailiff undo; grep -q mine notes)"),
              Says("(killed)"));
}

TEST_F(UndoCommand, AnUndoThatIsKilledIsFinished) {
  const std::string said =
      Try(R"(mkdir -p a/b c; touch a/b/{1..3000}; echo 1 > c/x; save old
      b 'rm -r a; mv c d; echo 2 > d/x; touch d/{1..3000}'; save new; killed=0
      for sign in '! -e d/999' '-e a/b/1'; do
        bailiff undo & own=$!; until test $sign; do :; done; kill -KILL $own || true; wait $own || true
        if bailiff history | grep -q '(interrupted)'; then killed=1; bailiff undo; fi
        same old; bailiff redo; same new
      done; echo killed=$killed)");
  if (!absl::StrContains(said, "killed=1")) GTEST_SKIP() << "it was too quick";
  EXPECT_THAT(said, Says("finished what was interrupted"));
}

TEST_F(UndoCommand, CommandsCannotReachWhatIsKept) {
  Try(R"(for n in read open linked tucked; do echo old > $n; done; mkdir node_modules; save old
      b 'exec 3< read; rm read; echo new > /proc/self/fd/3
         if ln linked node_modules/l; then echo new > node_modules/l; fi
         ln linked l; mv l node_modules; echo new > node_modules/l
         mv tucked node_modules; echo new > node_modules/tucked'
      rm node_modules/*; no q b "cat $(kept | head -1) "; bailiff undo; same old
      job 'exec 3< read 4>> open' 'echo new > /proc/self/fd/3; echo new >&4'
      b 'rm read open'; removal=$(last); q finish || true
      bailiff undo --to $removal --skip-conflicts; grep -qx old read; no grep -q new open)");
}

TEST_F(UndoCommand, WhatIsKeptIsSafeWhereverItsFolderGoes) {
  Try(R"(mkdir d; echo old > d/f; save old
      b 'exec 3< d/f; rm d/f; mv d node_modules; touch node_modules/x; echo new > /proc/self/fd/3'
      bailiff undo; same old)");
}

TEST_F(UndoCommand, ACommandCannotMakeAFolderCountAsRebuilt) {
  Try(R"(mkdir -p lib/node_modules node_modules; echo 1 > lib/node_modules/f; repo
      mkdir target data; echo 1 | tee target/f > data/f; save old
      for text in 'rm -rf .git lib' 'git rm -qr --cached lib; rm -r lib' 'mv lib l; rm -r l' \
          'touch pom.xml; rm -r target' \
          "touch x; python3 -c \"import ctypes; ctypes.CDLL(None).renameat2(-100, b'data', -100, b'node_modules', 2)\"; rm -f node_modules/f"; do
        q b "$text" || true; bailiff undo; same old
      done)");
}

TEST_F(UndoCommand, NoRenameToHeadMakesARepositoryOfACommandsConfig) {
  EXPECT_THAT(
      Try(R"(b 'mkdir -p x/objects x/refs; echo "ref: refs/heads/m" > x/H'
      b 'mv x/H x/HEAD'; bailiff undo; b 'printf "[core]\npager = planted\n" > x/config'
      no bailiff redo; test ! -e x/HEAD)"),
      Says("core.pager"));
}

TEST_F(UndoCommand, AnUndoThatIsResumedIsJudgedAgain) {
  const std::string said =
      Try(R"(mkdir -p many x/objects x/refs; touch many/{1..3000}
      b 'printf "[core]\npager = planted\n" > x/config'; b 'rm -r many x/config'
      bailiff undo & own=$!; until test -e many; do :; done; kill -KILL $own; wait $own || true
      if test -e x/config; then echo quick; exit; fi
      b 'echo "ref: refs/heads/m" > x/HEAD'; no bailiff undo; bailiff undo --skip-conflicts
      test -e many/999 -a ! -e x/config)");
  if (absl::StrContains(said, "quick\n")) GTEST_SKIP() << "it was too quick";
  EXPECT_THAT(said, Says("x/config now conflicts"));
}

TEST_F(UndoCommand, ACommandsSecondCheckpointDoesNotPushOutItsFirst) {
  ExtendEveryday("undo { keep_bytes: 1000000 }");
  EXPECT_THAT(Try(R"(seq 100000 | tee a > b
      bp 'echo 1 > n; rm a; until grep -q mine n; do sleep 0.02; done; echo 3 >> n; rm b' & own=$!
      await test ! -e a; later; echo mine >> n; wait $own
      bailiff undo --skip-conflicts; bailiff undo --skip-conflicts; test -e a)"),
              Says("the old b was not kept"));
}

TEST_F(UndoCommand, KeepsNothingHiddenAndShowsNoToken) {
  Try(R"(echo CANARY > .env; git init -q sub
      git -C sub remote add up https://me:CANARY@example.invalid/r
      q b 'rm .env; truncate -s0 .env; rm -rf sub' || true
      bailiff history show --all $(last); no grep -qx CANARY $(kept)
      bailiff undo; grep -q CANARY sub/.git/config)");
}

TEST_F(UndoCommand, AnEnvFileIsAsHiddenAfterwardsAsItWas) {
  ExtendEveryday("files { read: '.env' write: '.env' }");
  Try(R"(b 'echo A=1 > .env'; b 'echo A=2 > .env'; bailiff undo; b 'grep -q A=1 .env'
      echo A=CANARY > .env; bp 'echo A=3 > .env'
      bailiff history show $(last); bailiff undo; q b 'cat .env'; grep -q CANARY .env
      bp 'rm .env'; bailiff history show $(last) | grep 'is hidden')");
}

TEST_F(UndoCommand, BringsBackNoHeldChange) {
  Try(R"(q b 'echo 1 > .envrc; echo 1 > a'; bailiff undo; bailiff redo
      test -e a -a ! -e .envrc; bailiff held list | grep -q envrc)");
}

TEST_F(UndoCommand, PlantsNothingUnderANameThatIsProtected) {
  EXPECT_THAT(Try(R"(mkdir .vscode; echo 1 > .vscode/a; repo
      b 'mv .vscode x'; job 'echo planted > x/tasks.json'; no bailiff undo; finish
      test ! -e .vscode; bailiff undo; bailiff undo; test -e .vscode/a
      b 'mkdir h; echo planted > h/pre-commit'; b 'rm h/pre-commit'
      git config core.hooksPath h; no bailiff undo; test ! -e h/pre-commit)"),
              Says("tasks.json: it is protected",
                   "pre-commit  (conflict: it is protected"));
}

TEST_F(UndoCommand, MovesNoHiddenFileIntoSight) {
  ExtendEveryday("files { hide: 'b/secret' }");
  EXPECT_THAT(Try(R"(mkdir a; bp 'mv a b'; echo CANARY > b/secret
      no bailiff undo $P; test ! -e a)"),
              Says("it is hidden"));
}

TEST_F(UndoCommand, KeepsNothingOfWhatToolsRebuild) {
  EXPECT_THAT(
      Try(R"(mkdir -p node_modules/m test/node_modules data; echo 1 > test/node_modules/fixture
      repo; printf 'node_modules\ndata\n' > .gitignore
      echo 1 | tee node_modules/m/index.js > data/local.db
      b 'rm -r node_modules test data'; test $(kept | wc -l) = 2
      bailiff undo; test -e data/local.db -a -e test/node_modules/fixture -a ! -e node_modules
      b 'mkdir app; touch app/a.py'; b 'mkdir app/__pycache__; touch app/__pycache__/a.pyc'
      bailiff undo; test ! -e app)"),
      Says("since tools rebuild it: node_modules"));
}

TEST_F(UndoCommand, ABuildThatIsNotKeptSeesTheSourceChange) {
  Try(R"(touch Cargo.toml; echo 1 > main.rs; touch -d yesterday main.rs
      b 'echo 2 > main.rs'; bailiff undo; test main.rs -ot Cargo.toml; bailiff redo
      b 'mkdir target; cp main.rs target/main'; sleep 0.02
      bailiff undo; grep -q 1 main.rs; test main.rs -nt target/main)");
}

TEST_F(UndoCommand, SaysAtOnceWhatCouldNotBeKept) {
  ExtendEveryday("undo { max_copy_bytes: 100 keep_bytes: 50000 }");
  EXPECT_THAT(Try(R"(seq 1000 > big; seq 100000 > huge; echo 1 > small
      bp 'echo 2 | tee big > small; rm huge')"),
              Says("the old big was not kept", "max_copy_bytes: 100",
                   "the old huge was not kept", "keep_bytes: 50000"));
  Try("no bailiff undo; bailiff undo --skip-conflicts; grep -q 1 small; grep "
      "-qx 2 big");
}

TEST_F(UndoCommand, TheOldestGoFirst) {
  ExtendEveryday("undo { keep_bytes: 30000 }");
  Try(R"(for n in a b c; do seq 2500 > $n; bp "rm $n"; done
      bailiff undo; bailiff undo; no bailiff undo; test ! -e a -a -e b)");
  ExtendEveryday("undo { keep_ms: 1 }");
  Try("bp 'rm b'; sleep 0.01; no bailiff undo");
}

TEST_F(UndoCommand, OnAFullDiskTheCommandGoesOnAndSaysSo) {
  ExtendEveryday("files { keep_private_folders: false }");
  EXPECT_THAT(Try(R"(mkdir ../small; seq 200000 > big; echo 1 > a
      unshare -Urm sh -ec 'mount -t tmpfs -o size=512k none ../small
        export XDG_STATE_HOME=$PWD/../small
        bailiff run '"$P"' -c "rm big a"; bailiff undo --skip-conflicts; test -e a -a ! -e big
        cat /dev/zero > ../small/fill || true; bailiff run '"$P"' -c "rm a"; test ! -e a')"),
              Says("the old big was not kept", "too full", "nothing was kept",
                   "No space left"));
}

TEST_F(UndoCommand, APolicyTurnsItOffOrOn) {
  ExtendEveryday("undo { enabled: false }");
  EXPECT_EQ(Try("bp 'touch a'; bailiff history"), "");
  EXPECT_THAT(Try("no bailiff history mark $P"),
              Says("undo { enabled: true }"));
  ExtendDev("undo { enabled: true rebuilt_folder: 'o*' } files { write: '" +
            scratch_ / "out" + "' }");
  EXPECT_THAT(
      Try(R"(mkdir obj; touch obj/a $OUT/a; bp "rm obj/a $OUT/a"; no bailiff undo
      bailiff undo $P; test -e $OUT/a -a ! -e obj/a)"),
      Says("does not grant writing there"));
}

TEST_F(UndoCommand, WithoutABrokerTheResultSaysThatNothingWasKept) {
  ExtendEveryday("sandbox { minimum: NONE maximum: NONE }");
  EXPECT_THAT(Try("bp 'touch a'"), Says("nothing was kept", "CHANGES_JUDGED"));
}

TEST_F(UndoCommand, TakesBackAnAppliedStage) {
  Try(R"(repo; save old; q bailiff run --review -c 'rm -r src; echo 2 > notes; mkdir d; touch d/x' < /dev/null
      bailiff stage apply $(bailiff stage list | cut -d' ' -f1); bailiff undo; same old)");
}

TEST_F(UndoCommand, StateShowsAndCleansThem) {
  EXPECT_THAT(Try("b 'rm f'; bailiff state"), Says("checkpoints of"));
  Try(R"(bailiff state clean; last | grep -q .
      bailiff state clean --also checkpoints; no bailiff undo)");
}

TEST_F(UndoCommand, ADamagedRecordHidesNoOther) {
  EXPECT_THAT(Try(R"(b 'rm f'; : > $(dirname $(kept))/record; b 'touch a'
      bailiff history; bailiff undo; no bailiff undo)"),
              Says("added   a", "is damaged"));
}

TEST_F(UndoCommand, StoresNoSecretOfTheCommandLine) {
  Try("b 'API_TOKEN=CANARY-0123456789 touch a'; bailiff history | grep touch");
}

TEST_F(UndoCommand, RefusesARecordOfALaterVersion) {
  EXPECT_THAT(
      Try(R"(b 'rm f'; printf '\010\002' > $(dirname $(kept))/record; no bailiff undo)"),
      Says("version 2"));
}

}  // namespace
}  // namespace bailiff
