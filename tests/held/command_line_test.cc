// `bailiff held`, and what jobs, `serve` and MCP say of held changes.

#include <string>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "tests/home/day.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;

class HeldCommand : public Day {
 protected:
  // With `q TEXT` for a silent run, `held` for `bailiff held`, and $Q for the
  // folder of batches. `none` is for what prints nothing, and `later` lets the
  // clock of files move on.
  std::string Try(const std::string& text) const {
    return Do(absl::StrCat("Q=", records_, R"(/quarantine
        q() { b "$@" 2> /dev/null; }
        held() { bailiff held "$@"; }
        none() { "$@" > $OUT/../said; no grep . $OUT/../said; }
        later() { sleep 0.03; }
        await() { for i in $(seq 3000); do [ -e $1 ] && return; sleep 0.01; done; false; }
        batch() { mkdir -p $Q/$(date -u +%Y%m%dT%H%M%S.%6NZ)-0; ls -d $Q/* | tail -1; }
        )",
                           text));
  }

  // The branch "theirs" is a command's, and changes one protected file and adds
  // another. The workspace is on it, and has neither change.
  void SwitchToACommandsBranch() const {
    Try(R"(git init -qb main; mkdir .vscode; echo base > .vscode/a; git add .; git commit -qm one
        echo mine > .vscode/a; later
        q 'git switch -qc theirs; for f in .vscode/a .envrc; do
             git update-index --add --cacheinfo 100644,$(echo new | git hash-object -w --stdin),$f
           done; git commit -qm two; git reset -q --hard'
        none git status -s; grep -q mine .vscode/a; test ! -e .envrc)");
  }

  const std::string records_ =
      scratch_ / "home/.local/state/bailiff/workspaces/" +
      Sha256(scratch_ / "ws").substr(0, 32);
};

TEST_F(HeldCommand, ListsShowsAcceptsAndDiscards) {
  EXPECT_EQ(Try("held list"), "");
  Try(R"(mkdir .vscode; echo old > .vscode/a; later
      q 'echo new > .vscode/a; printf "x\033[2J\n" > x; chmod 755 x; mv x .envrc; ln -s ../f .vscode/l')");
  EXPECT_EQ(Try("held list"),
            "  added   .envrc  (mode 755)\n"
            "  changed .vscode/a\n"
            "  added   .vscode/l  (symlink)\n");
  EXPECT_THAT(Try("held show .vscode"),
              Says("    -old\n    +new\n", "+symlink to ../f"));
  EXPECT_THAT(Try("held show .envrc"),
              testing::AllOf(Says("[2J"), Not(HasSubstr("\033"))));
  EXPECT_THAT(Try("bailiff state"), Says("held changes of"));
  Try(R"(held accept .vscode; grep -q new .vscode/a; test $(readlink .vscode/l) = ../f
      held discard .envrc; test ! -e .envrc; none held list; none ls $Q)");
  EXPECT_THAT(Try("no held accept .envrc; no held show ''"),
              Says("nothing is held for .envrc", "the path is empty"));
}

TEST_F(HeldCommand, StateCleanTakesBothNames) {
  Try(R"(for name in held quarantine; do
      q 'echo 1 > .envrc'; bailiff state clean --also $name; none held list; done)");
}

TEST_F(HeldCommand, PathsStartAtTheCurrentFolder) {
  Try("mkdir sub; q 'echo 1 | tee .envrc sub/.envrc > sub/.mcp.json'");
  EXPECT_THAT(Try("cd sub; held list --workspace .."),
              Says(" ../.envrc\n", " .envrc\n"));
  Try(R"(cd sub; held accept --workspace .. .envrc; test -e .envrc; test ! -e ../.envrc
      cd ../..; ln -s ws link; held show --workspace ws $PWD/link/.envrc
      held accept --workspace ws ws/.envrc; test -e ws/.envrc)");
}

TEST_F(HeldCommand, TheNewestCountsAndAllGo) {
  Try(R"(q 'echo 1 > .envrc'; q 'echo 2 > .envrc'; test $(held list | wc -l) = 1
      held accept .envrc; test $(cat .envrc) = 2; none ls $Q
      q 'echo 3 > .envrc'; q 'echo 4 > .envrc'; held discard .; none ls $Q
      q 'ln -s sub .vscode'; q 'mkdir .vscode; echo 5 > .vscode/a'
      held accept .vscode; test ! -L .vscode; none ls $Q)");
}

TEST_F(HeldCommand, AcceptLosesNoEditOfTheUsers) {
  EXPECT_THAT(Try(R"(q 'mkdir .vscode; echo 1 | tee .vscode/a > .vscode/b'
      echo mine > .vscode/b; touch -d 2001-01-01 .vscode/b
      held list; no held accept .vscode; test ! -e .vscode/a; grep -q mine .vscode/b)"),
              Says("(conflict: ", "has changed since", "overwrite"));
  Try("held accept --overwrite .vscode; test $(cat .vscode/b) = 1");
}

TEST_F(HeldCommand, AcceptTakesOnlyWhatWasShown) {
  EXPECT_THAT(Try(R"(q 'echo 1 > .envrc'; held show .envrc; q 'echo 2 > .envrc'
      no held accept --overwrite .envrc; test ! -e .envrc)"),
              Says("is not what was shown"));
  Try(R"(held show .envrc; q 'echo 2 > x; chmod +x x; mv x .envrc'; no held accept .envrc
      held show .envrc; held accept .envrc; later
      q 'echo 3 > .envrc'; held accept .envrc
      q 'mkdir .vscode; echo 1 > .vscode/a'; held show .vscode; q 'echo 1 > .vscode/b'
      no held accept .vscode; test ! -e .vscode/a; held show .vscode; held accept .vscode
      q 'echo 1 > .vscode/c'; held accept .vscode)");
}

TEST_F(HeldCommand, NoSymlinkOnTheWayIsFollowed) {
  EXPECT_THAT(Try(R"(q 'mkdir -p a/.vscode; echo 1 > a/.vscode/x'; rm -r a
      mkdir $OUT/.vscode; echo CANARY > $OUT/.vscode/x; ln -s $OUT a
      held show a; no held accept --overwrite a; grep -q CANARY $OUT/.vscode/x)"),
              Says("a is a symlink"));
  EXPECT_EQ(
      Try(R"(rm a; umask 022; held accept a 2> /dev/null; stat -c %a a a/.vscode
      q 'echo 1 > .envrc'; ln -s $OUT/.vscode/x .envrc; held show .envrc | grep -c CAN || :
      held accept --overwrite .envrc 2> /dev/null; grep -q CANARY $OUT/.vscode/x; test ! -L .envrc)"),
      "755\n755\n0\n");
}

TEST_F(HeldCommand, ThePolicyBoundsWhatIsAccepted) {
  Try(R"(b=$(batch); mkdir -p $b/outside$OUT $b/workspace; echo 1 > $b/workspace/kept
      echo new > $b/outside$OUT/x; echo CANARY > $OUT/x)");
  EXPECT_THAT(Try("held show $OUT; no held accept --overwrite $OUT/x"),
              Says("does not grant writing"));
  SetPolicy("files { read: '" + scratch_ / "out" + "' protect: 'kept' }");
  EXPECT_THAT(Try("no held accept $P --overwrite $OUT; no held accept $P kept"),
              Says("does not grant writing", "it is protected by"));
  SetPolicy("files { write: '" + scratch_ / "out" + "' }");
  Try("held accept $P --overwrite $OUT/x; test $(cat $OUT/x) = new");
}

TEST_F(HeldCommand, ShowRevealsNoSecret) {
  SetPolicy("files { hide: 'private' } redact { known_shapes: true }");
  Try(R"(git init -q; git remote add origin https://me:CANARY@a.test/r
      echo A=CANARY | tee .env > private; later; b=$(batch)/workspace; mkdir -p $b/.git $b/.vscode
      echo A=1 | tee $b/.env > $b/private; echo B=CANARY > $b/.vscode/.env
      sed 's/origin/other/; s|/r$|/s|' .git/config > $b/.git/config
      printf 'ghp_CANARY%030d\n' 0 > $b/.envrc)");
  EXPECT_THAT(Try("held show $P .; held show $P --json .; held list $P --json"),
              Says("no diff: it is hidden", "a.test/s", "[redacted]"));
  EXPECT_THAT(Try("no held accept .env; no held accept .git/config; "
                  "no held accept $P --overwrite private"),
              Says("a hidden file is there", "has a token", "it is hidden by"));
  Try("held accept .vscode; q 'cat .vscode/.env' || :");
}

TEST_F(HeldCommand, AfterAcceptGitIsCleanAndSeesEdits) {
  SwitchToACommandsBranch();
  Try(R"(held accept .; none git status -s; git ls-files -v | no grep ^h
      q 'git switch -q main'; grep -q base .vscode/a; test ! -e .envrc
      q 'git switch -q theirs'; grep -q new .vscode/a; grep -q new .envrc; none held list)");
  EXPECT_EQ(Try("echo edit | tee .envrc > .vscode/a; git status -s"),
            " M .envrc\n M .vscode/a\n");
  // What was replaced may come back.
  Try("q 'echo mine > .vscode/a'; grep -q mine .vscode/a");
}

TEST_F(HeldCommand, AfterDiscardGitShowsTheDifference) {
  SwitchToACommandsBranch();
  EXPECT_THAT(Try("touch .git/index.lock; no held discard .; held list"),
              Says("is git running?", ".envrc"));
  EXPECT_EQ(
      Try("rm .git/index.lock; held discard . 2> /dev/null; git status -s"),
      " D .envrc\n M .vscode/a\n");
}

TEST_F(HeldCommand, AfterStateCleanGitShowsTheDifference) {
  SwitchToACommandsBranch();
  EXPECT_EQ(Try("bailiff state clean --also held > /dev/null; git status -s"),
            " D .envrc\n M .vscode/a\n");
}

TEST_F(HeldCommand, AJobDoesNotMarkWhatHasBeenDecided) {
  SwitchToACommandsBranch();
  EXPECT_EQ(Try(R"(held discard . 2> /dev/null
      id=$(bailiff job start -c 'echo new > .envrc; touch up
          until [ -e go ]; do sleep 0.01; done; git add up')
      await up; held discard .envrc 2> /dev/null; touch go
      bailiff job wait $id 2> /dev/null; git status -s .envrc)"),
            " D .envrc\n");
}

TEST_F(HeldCommand, AReleasedQuarantineIsHeld) {
  Try(absl::StrCat("tar -xpf ", DataPath("testdata/released/8bd98f0"),
                   R"(/stored.tar.gz --no-same-owner -C ..
      mv ~/.local/state/bailiff/workspaces/* )",
                   records_, R"(
      b=$(echo $Q/*)/workspace; mkdir -p $b/.vscode/{empty,shut} $Q/stage/0/upper/.idea
      echo 1 | tee $b/.vscode/shut/a > $Q/stage/0/upper/.idea/a; chmod 0 $b/.vscode/shut{/a,}
      mkfifo $b/pipe)"));
  EXPECT_EQ(Try("held show .envrc"),
            "  added   .envrc\n    @@ -0,0 +1,1 @@\n    +use nix\n");
  EXPECT_THAT(Try("held list"),
              testing::AllOf(Says(".vscode/shut/a", "pipe  (refused"),
                             Not(HasSubstr(".idea"))));
  EXPECT_EQ(
      Try(R"(exec 2> /dev/null; no held accept .; held discard pipe; held accept .
      cat .envrc .vscode/shut/a; ls $Q)"),
      "use nix\n1\nstage\n");
}

TEST_F(HeldCommand, AJobNamesThemWhileItRunsAndAfterwards) {
  const std::string get = "bailiff job get $(cat $OUT/id)";
  Try(R"(echo A=CANARY > .env
      bailiff job start -c 'echo 1 > .envrc; cat .env; touch up; sleep 60' > $OUT/id; await up)");
  EXPECT_THAT(Try(get), Says("RUNNING", "\nheld: ", ".envrc: it is protected"));
  EXPECT_EQ(At(ParseJson(Try(get + " --json")), "quarantined.0.path"),
            scratch_ / "ws/.envrc");
  EXPECT_THAT(Try("bailiff job stop $(cat $OUT/id)"),
              Says("held the change to", "bailiff held list"));
  EXPECT_THAT(Try(get), Says("\nheld: ", "\nblocked: ", ".env is hidden"));
  const json::Value ended = ParseJson(Try(get + " --json"));
  EXPECT_EQ(At(ended, "result.quarantined.0.path"), scratch_ / "ws/.envrc");
  EXPECT_EQ(At(ended, "result.violations.0.kind"), "FILE");
  EXPECT_THAT(Try(R"(touch $OUT/x; echo "cat $OUT/x" > s
      no bailiff job wait $(bailiff job start -- bash s))"),
              Says("blocked: reading", "add: files { read"));
}

std::string Call(Conversation& server, absl::string_view method,
                 absl::string_view params) {
  server.Send(absl::StrCat(R"({"jsonrpc":"2.0","id":1,"method":")", method,
                           R"(","params":{)", params, "}}\n"));
  return server.ReadThrough("\n");
}

TEST_F(HeldCommand, TheServiceGivesAndTakesADigest) {
  Conversation server(scratch_, WithSettings("exec bailiff serve $P"));
  const auto show = [&] {
    return absl::StrCat(
        R"("path":".envrc","digest":")",
        At(ParseJson(Call(server, "ShowHeld", R"("path":".envrc")")),
           "result.digest"),
        "\"");
  };
  Call(server, "Run", R"("command":"echo 1 > .envrc")");
  const std::string first = show();
  Call(server, "Run", R"("command":"echo 2 | tee .envrc > .mcp.json")");
  const std::string second = show();
  EXPECT_THAT(Call(server, "AcceptHeld", first), HasSubstr("ABORTED"));
  EXPECT_FALSE(scratch_.Exists("ws/.envrc"));
  Call(server, "AcceptHeld", second);
  EXPECT_EQ(scratch_.Read("ws/.envrc"), "2\n");
  EXPECT_THAT(Call(server, "ListHeld", ""), HasSubstr(".mcp.json"));
  Call(server, "DiscardHeld", R"("path":".")");
  EXPECT_THAT(Call(server, "ListHeld", ""), Not(HasSubstr("path")));
}

TEST_F(HeldCommand, McpNamesThemAndHasNoToolThatDecides) {
  Conversation server(scratch_, WithSettings("exec bailiff mcp $P"));
  Call(server, "initialize", R"("protocolVersion":"2025-06-18")");
  const json::Value list = ParseJson(Call(server, "tools/list", ""));
  const auto& tools = list.Find("result")->Find("tools")->children;
  ASSERT_GT(tools.size(), 10);
  for (const json::Value& tool : tools) {
    EXPECT_THAT(At(tool, "name"),
                Not(testing::ContainsRegex("held|accept|discard")));
  }
  const auto use = [&](absl::string_view tool, absl::string_view arguments) {
    return Call(server, "tools/call",
                absl::StrCat(R"("name":")", tool, R"(","arguments":{)",
                             arguments, "}"));
  };
  const std::string started =
      use("start_job",
          R"("run":{"command":"echo 1 > .envrc; touch up; sleep 60"})");
  ASSERT_THAT(started, HasSubstr("Job "));
  const std::string job =
      R"("jobId":")" + started.substr(started.find("Job ") + 4, 12) + "\"";
  AwaitFile("ws/up");
  // The news comes from the connection's resident, a moment after the change.
  for (int tries = 0; tries < 1000; ++tries) {
    if (use("get_job", job).find("held the") != std::string::npos) break;
    usleep(10'000);
  }
  EXPECT_THAT(use("get_job", job), Says("running", "held the change to"));
  EXPECT_THAT(use("stop_job", job), HasSubstr("held the change to"));
  use("accept_held", R"("path":".envrc")");
  Call(server, "AcceptHeld", R"("path":".envrc")");
  EXPECT_FALSE(scratch_.Exists("ws/.envrc"));
}

TEST_F(HeldCommand, DecisionsAreAudited) {
  SetPolicy("audit { log: '~/audit.jsonl' }");
  EXPECT_THAT(Try(R"(q 'echo 1 | tee .envrc > .mcp.json'
      held accept $P .envrc; held discard $P .; cat ~/audit.jsonl)"),
              Says("AcceptHeld", "DiscardHeld", "/ws/.mcp.json", "OUTCOME"));
}

}  // namespace
}  // namespace bailiff
