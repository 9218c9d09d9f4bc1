// What lasts from one command to the next.

#include "tests/residents/lodging.h"

namespace bailiff {
namespace {

using LastingShell = Lodging;

TEST_F(LastingShell, KeepsItsFolderAndVariablesInEitherShell) {
  for (const char* shell : {"bash", "sh"}) {
    EXPECT_EQ(Live(absl::StrCat("s() { r \"$1\" --shell ", shell, "; }", R"(
        mkdir -p 'a b/c'; s 'export GONE=1'
        s "cd 'a b'; export A='it'\\''s
two' B=; unset GONE NO_COLOR; LOCAL=1"
        s 'printf "%s|" "${PWD##*/}" "$A" "${B-no}" "${GONE-no}" "${NO_COLOR-no}" "${LOCAL-no}"'
        bailiff run --resident a -- basename --zero "`r pwd`" | tr '\0' '|'
        bailiff resident stop a)")),
              "a b|it's\ntwo||no|no|no|a b|")
        << shell;
  }
}

TEST_F(LastingShell, KeepsThemHoweverTheShellEnds) {
  EXPECT_EQ(Live(R"(r 'export A=1; exit 3' || echo $?
      r 'set -eu; export B=2; false; export B=wrong' || echo $?
      r 'trap "echo bye" EXIT; IFS=x; export C=3; (exit 4)' || echo $?
      r 'exec > /dev/null 9> lock; export D=4'
      r 'set -a; E=5'; r 'export F=6'
      r 'echo $A$B$C$D$E$F ${BAILIFF_TEXT-}; wc -c < lock')"),
            "3\n1\nbye\n4\n123456\n0\n");
}

TEST_F(LastingShell, RunsTheTextAsAnyRunWould) {
  Live(
      R"(for text in 'echo $LINENO "$#" # note' $'cat <<E\n$0\nE' $'true\nnothing-here' \
        'set -x; echo a \' 'false; echo $?; read line; echo "$line"'; do
      in=$(echo typed | r "$text" 2>&1 | sed 's/^+*//' | sort; echo ${PIPESTATUS[1]})
      out=$(echo typed | b "$text" 2>&1 | sed 's/^+*//' | sort; echo ${PIPESTATUS[1]})
      test "$in" = "$out" || { echo "$in"; echo "$out"; false; }; done)");
}

TEST_F(LastingShell, FindsProgramsOnTheExportedPath) {
  EXPECT_EQ(
      Live(
          R"(mkdir bin; printf '#!/bin/sh\necho mine' | tee bin/ls > bin/new; chmod +x bin/*
      r 'export PATH=$PWD/bin:$PATH'; r ls; bailiff run --resident a -- new)"),
      "mine\nmine\n");
}

TEST_F(LastingShell, StaysInAFolderOutsideTheWorkspace) {
  EXPECT_EQ(
      Live(
          R"(r 'mkdir /tmp/x; cd /tmp/x'; r pwd; bailiff run --resident a -- pwd
      r 'cd -' > /dev/null; test $(r pwd) = $PWD)"),
      "/tmp/x\n/tmp/x\n");
}

TEST_F(LastingShell, RunsNothingInPlaceOfAFolderThatIsGone) {
  EXPECT_THAT(
      Live(
          R"(mkdir d; r 'cd d'; rmdir d; no r 'rm f'; test -e f; test $(r pwd) = $PWD)"),
      Says("No such file"));
}

TEST_F(LastingShell, FollowsACallerThatGivesAFolderOrMoves) {
  EXPECT_EQ(
      Live(
          R"(mkdir a b c; top=$PWD; at() { r 'echo ${PWD##*/}' --workspace $top "$@"; }
      r 'cd a'; at --cwd b; at; cd c; at; r 'cd ../b' --workspace $top; at; cd $top)"),
      "b\na\nc\nb\n");
}

TEST_F(LastingShell, ACommandThatOverlapsUndoesNothing) {
  EXPECT_EQ(
      Live(
          R"(mkdir d; r "export A=1; touch up; until test -e $PWD/go; do sleep 0.01; done" & slow=$!
      await test -e up; r 'cd d; export B=2'; touch go; wait $slow; r 'echo ${PWD##*/} $A $B')"),
      "d 1 2\n");
}

TEST_F(LastingShell, ARequestsOwnVariablesDoNotLast) {
  EXPECT_EQ(
      Live(
          R"(r 'export A=kept'; r 'echo $A $B' -e A=own -e B=own; r 'echo $A $B')"),
      "own own\nkept\n");
}

TEST_F(LastingShell, ACommandCannotLeaveWhatThePolicyWouldRefuse) {
  SetPolicy("default_verdict: ALLOW");
  EXPECT_THAT(Live(R"(echo 'touch steered' > evil.sh
      rp 'printf "%s\n\0BASH_ENV=$PWD/evil.sh\0\0" "$PWD" > /dev/fd/187'; rp 'true; true'; test ! -e steered)"),
              Says("do not get the change to BASH_ENV"));
}

TEST_F(LastingShell, NoProgramThatItStartsCanSpeakForIt) {
  scratch_.Write("ws/forge.sh", R"(for to in /dev/fd/187 /proc/$PPID/fd/187; do
      printf '/tmp\n\0FORGED=1\0\0' >> $to; done; printf '/tmp\n\0FORGED=1\0\0' >&187; true)");
  EXPECT_EQ(
      Live(
          R"(r 'bash forge.sh' 2> /dev/null; r 'bash forge.sh; true' 2> /dev/null
      r 'exec bash forge.sh' 2> /dev/null; r 'echo ${PWD##*/} ${FORGED-no}')"),
      "ws no\n");
}

TEST_F(LastingShell, NorChooseTheCodeThatGetsARulesGrant) {
  ExtendEveryday(
      absl::StrCat("rule { verdict: ALLOW program: 'wc' files { read: '",
                   scratch_ / "out", "' } }"));
  EXPECT_THAT(
      Live(
          R"(echo CANARY > $OUT/secret; echo "cat $OUT/secret; touch ran" > evil.sh
      rp 'export BASH_ENV=$PWD/evil.sh PLAIN=1'; rp "wc -c $OUT/secret; echo plain=\$PLAIN"; test ! -e ran
      rp 'true; true'; test -e ran)"),
      Says("plain=1", "without what earlier ones did to BASH_ENV"));
}

}  // namespace
}  // namespace bailiff
