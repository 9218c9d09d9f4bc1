// How a resident begins and ends, and what it can be given.

#include "tests/residents/lodging.h"

namespace bailiff {
namespace {

using ResidentLife = Lodging;

TEST_F(ResidentLife, CallersThatRaceGetTheSameOne) {
  EXPECT_EQ(
      Live(
          R"(for i in 1 2 3 4; do r 'readlink /proc/self/ns/net' > net$i & done; wait
      sort -u net? | wc -l; bailiff resident list)"),
      "1\na\n");
}

TEST_F(ResidentLife, IsNeverJoinedUnderAnotherPolicyOwnerOrWorkspace) {
  EXPECT_THAT(
      Live(
          R"(r 'export A=1'; no rp 'touch joined'; no r 'touch joined' --policy builtin:dev
      test ! -e joined; mkdir d; (cd d; r 'test -z "$A"'; bailiff resident stop a)
      bailiff serve --owner other <<'E' | grep -q 'unset'
{"jsonrpc":"2.0","id":1,"method":"Run","params":{"resident":"a","command":"printf %s%s un ${A-set}"}}
E
      echo '{"jsonrpc":"2.0","id":1,"method":"StopResident","params":{"name":"a"}}' | bailiff serve --owner other
      r 'test $A = 1')"),
      Says("runs under another policy", "bailiff resident stop a"));
}

TEST_F(ResidentLife, AChangedPolicyFileTakesEffectAtTheNextCommand) {
  ExtendEveryday(absl::StrCat("files { read: '", scratch_ / "out", "' }"));
  Live(R"(echo CANARY > $OUT/secret; rp "test -r $OUT/secret; sleep 7.11 &")");
  ExtendEveryday("");
  EXPECT_THAT(Live(R"(no rp "cat $OUT/secret"; no pgrep -fx 'sleep 7.11')"),
              Says("its policy has changed", "sleep 7.11"));
}

TEST_F(ResidentLife, AfterACrashSaysWhatWasLost) {
  for (const char* victim : {"$(supervisor)", "$(pgrep -P $(supervisor))"}) {
    EXPECT_THAT(
        Live(absl::StrCat(
            R"(mkdir -p d; r 'cd d; export MODE=CANARY; sleep 7.12 &'
        kill -KILL )",
            victim, R"(; await eval '! pgrep -fx "sleep 7.12"' > /dev/null
        no grep -rs CANARY $OUT/../home; r 'echo "mode=$MODE."'; bailiff resident stop a
        test -z "`r true 2>&1`")")),
        Says("mode=.", "crashed", "variables MODE", "/d"));
  }
}

TEST_F(ResidentLife, StartsAnewOnceItsKeeperIsKilled) {
  EXPECT_THAT(
      Live(R"sh(r 'export MODE=CANARY'; launcher=$(pgrep -P $(supervisor))
      kill -KILL $(pgrep -P $launcher bailiff-keeper)
      await grep -q zombie /proc/$launcher/status; r 'echo "mode=$MODE."')sh"),
      Says("mode=.", "crashed", "variables MODE"));
}

TEST_F(ResidentLife, EndsWhenIdleAndNotWhileACommandRuns) {
  ExtendEveryday("jobs { resident_idle_ms: 700 }");
  EXPECT_THAT(
      Live(
          R"(rp 'sleep 1; sleep 7.13 &'; await eval '! pgrep -fx "sleep 7.13"' > /dev/null
      rp true)"),
      Says("idle", "the processes sleep"));
}

TEST_F(ResidentLife, RefusesABadNameAndTooMany) {
  ExtendEveryday("jobs { max_running: 1 }");
  EXPECT_THAT(
      Live(
          R"(no bailiff run --resident ../x -- true; no bailiff resident stop nobody
      rp true; no bailiff run $P --resident b -- true; no rp true --dry-run)"),
      Says("a resident's name has", "no resident called nobody",
           "1 residents at once", "cannot be staged"));
}

TEST_F(ResidentLife, PublishesAPort) {
  EXPECT_EQ(
      Live(
          R"(r "$SERVE $PORT > /dev/null 2>&1 & $PATIENTLY localhost:$PORT/f 2> /dev/null"
      $GET $(bailiff resident publish a $PORT)/f; $GET $(bailiff resident publish a $PORT --host-port 0)/f
      host_server; no bailiff resident publish a $PORT --host-port $HOSTS 2> /dev/null
      r true; bailiff resident stop a; no $GET localhost:$PORT/f 2> /dev/null)"),
      "served\nserved\nserved\n");
}

TEST_F(ResidentLife, HoldsThePolicysPortOnlyWhileItHasProcesses) {
  ExtendEveryday(absl::StrCat("network { listen_port: ", port_, " }"));
  EXPECT_THAT(Live(R"(rp true; bp true
      rp "$SERVE $PORT > /dev/null 2>&1 &"; rp "$PATIENTLY localhost:$PORT/f" > /dev/null 2>&1
      $GET localhost:$PORT/f)"),
              Says("served"));
}

TEST_F(ResidentLife, AGrantKeepsEverythingRunning) {
  EXPECT_EQ(
      Live(
          R"(host_server; echo granted > $OUT/g; r 'echo kept > /tmp/t; export A=1; sleep 714 &'
      no r "cat $OUT/g" 2> /dev/null; no r "$GET localhost:$HOSTS/f" 2> /dev/null
      bailiff resident allow a --write $OUT --port $HOSTS
      r "cat $OUT/g /tmp/t; $GET localhost:$HOSTS/f; echo \$A > $OUT/a; pgrep -c sleep"; cat $OUT/a
      bailiff resident stop a; no r "cat $OUT/g" 2> /dev/null)"),
      "granted\nkept\nserved\n1\n1\n");
}

TEST_F(ResidentLife, AGrantedHostServesAProcessThatRunsAlready) {
  ExtendEveryday("network { allow_host: 'nowhere.invalid:1' }");
  EXPECT_THAT(
      Live(
          R"(host_server; rp "until $GET --noproxy '' 127.0.0.1:$HOSTS/f > got; do sleep 0.05; done &" 2> /dev/null
      test ! -s got; bailiff resident allow a --host 127.0.0.1:$HOSTS; await test -s got; cat got)"),
      Says("served"));
}

TEST_F(ResidentLife, NoGrantPassesACeilingOrWouldBeInVain) {
  ExtendEveryday("files { hide: 'f' }");
  EXPECT_THAT(
      Live(R"(echo CANARY > $OUT/secret; r true --ceiling builtin:everyday
      no bailiff resident allow a --read $OUT; no bailiff resident allow a --host a.invalid:1
      no bailiff resident publish a $PORT; no r "cat $OUT/secret" --ceiling builtin:everyday
      bailiff resident stop a; rp true; no bailiff resident allow a --read f
      no bailiff resident allow a --read $OUT --ceiling builtin:everyday
      no bailiff resident allow a --read $OUT/missing)"),
      Says("a ceiling withholds", "would not help", "missing"));
}

TEST_F(ResidentLife, OnlyTheApproverGrantsWhatWasBlocked) {
  scratch_.Write("out/g", "granted");
  const std::string run = absl::StrCat(
      R"({"jsonrpc":"2.0","id":2,"method":"Run","params":{"resident":"a",)",
      R"("askIfBlocked":true,"argv":["cat",")", scratch_ / "out/g", "\"]}}\n");
  Conversation plain(scratch_, WithSettings("exec bailiff serve --owner ''"));
  plain.Send(run);
  EXPECT_THAT(plain.ReadThrough("\n"), Says("--grants"));

  Conversation server(scratch_,
                      WithSettings("exec bailiff serve --owner '' --grants"));
  server.Send(
      R"({"jsonrpc":"2.0","id":1,"method":"Initialize","params":{"answersApprovals":true}})"
      "\n");
  server.ReadThrough("\n");
  for (const bool approved : {false, true}) {
    server.Send(run);
    const json::Value question = ParseJson(server.ReadThrough("\n"));
    EXPECT_THAT(At(question, "params.request.operation.paths.0"),
                Says("read:", "/out"));
    server.Send(absl::StrCat(R"({"jsonrpc":"2.0","id":")", At(question, "id"),
                             R"(","result":{"approved":)",
                             approved ? "true" : "false", "}}\n"));
    EXPECT_THAT(server.ReadThrough("\n"),
                Says(approved ? "again" : "not approved"));
  }
  server.Send(run);
  EXPECT_THAT(server.ReadThrough("\n"), Says("granted"));
}

TEST_F(ResidentLife, AnApprovedCommandRunsInItsSuccessorOrNotAtAll) {
  ExtendEveryday("rule { verdict: ASK program: 'cat' }");
  Conversation server(
      scratch_,
      WithSettings("exec bailiff serve --owner '' --policy ../policy.txtpb"));
  server.Send(
      R"({"jsonrpc":"2.0","id":1,"method":"Initialize","params":{"answersApprovals":true}})"
      "\n");
  server.ReadThrough("\n");
  for (const auto& [meanwhile, said] :
       {std::pair("", "ended before"), std::pair("rp true", "exitCode")}) {
    server.Send(R"({"jsonrpc":"2.0","id":2,"method":"Run","params":)"
                R"({"resident":"a","argv":["cat","f"]}})"
                "\n");
    const json::Value question = ParseJson(server.ReadThrough("\n"));
    Live(absl::StrCat("bailiff resident stop a; ", meanwhile));
    server.Send(absl::StrCat(R"({"jsonrpc":"2.0","id":")", At(question, "id"),
                             R"(","result":{"approved":true}})", "\n"));
    EXPECT_THAT(server.ReadThrough("\n"), Says(said));
  }
}

TEST_F(ResidentLife, WorksAtReducedAndSaysWhatIsMissing) {
  ExtendEveryday("sandbox { minimum: REDUCED maximum: REDUCED }");
  EXPECT_THAT(
      Live(
          R"(mkdir d; rp 'cd d; cp ../f g; export A=g'; bailiff resident publish a $PORT
      rp "$SERVE $PORT > /dev/null 2>&1 &"; rp "$PATIENTLY 127.0.0.1:$PORT/\$A"
      bailiff resident stop a; no $GET 127.0.0.1:$PORT/g)"),
      Says("served", "published before it starts"));
}

}  // namespace
}  // namespace bailiff
