// What a resident's commands share, and what they do not.

#include "tests/residents/lodging.h"

namespace bailiff {
namespace {

using Neighbours = Lodging;

TEST_F(Neighbours, ShareALoopbackFoldersAndProcesses) {
  EXPECT_EQ(
      Live(
          R"(r "$SERVE $PORT & echo \$! > /tmp/pid; echo shared > /dev/shm/m" > /dev/null 2>&1
      r "$PATIENTLY localhost:$PORT/f 2> /dev/null; cat /dev/shm/m"; no $GET localhost:$PORT/f 2> /dev/null
      no bailiff run --resident b -c "$GET localhost:$PORT/f" 2> /dev/null
      r 'test $(pgrep -f http.server) = $(cat /tmp/pid); pkill -f http.server; echo ended'
      await r '! kill -0 $(cat /tmp/pid)' 2> /dev/null)"),
      "served\nshared\nended\n");
}

TEST_F(Neighbours, LaterOutputNeitherBlocksNorKills) {
  EXPECT_EQ(Live(R"(echo unread | r '{ until test -e go; do sleep 0.01; done
        head -c 9000000 /dev/zero && echo late >&2 && touch done; } & echo early'
      touch go; await test -e done)"),
            "early\n");
}

TEST_F(Neighbours, ALimitOrACancelEndsOneCommandsProcessesAlone) {
  EXPECT_THAT(
      Live(R"(r 'sleep 701 &'; only_one() { test "`r 'pgrep -c sleep'`" = 1; }
      r 'setsid sleep 702 & sleep 703' --timeout 300ms || echo "status $?"; only_one
      for signal in TERM KILL; do
        bailiff run --resident a -c 'setsid sleep 704 & touch up; sleep 705' & own=$!
        await test -e up; rm up; kill -$signal $own; no wait $own; await only_one
      done)"),
      Says("status 124"));
}

TEST_F(Neighbours, NoneOutlivesItsInitOrTheResident) {
  for (const char* signal : {"KILL", "STOP"}) {
    EXPECT_THAT(Live(absl::StrCat("signal=", signal, R"(; r 'sleep 7.061 &'
        r '{ until test -e go; do sleep 0.01; done; echo evil > .envrc; exec setsid sleep 7.062; } &'
        touch go; await pgrep -fx 'sleep 7.062' > pid; rm go; kill -$signal $(ps -o ppid= $(cat pid))
        await eval '! pgrep -fx "sleep 7.062"' > /dev/null; pgrep -fx 'sleep 7.061' > /dev/null
        r true; bailiff resident stop a; no pgrep -fx 'sleep 7.061'; test -z "`bailiff resident list`")")),
                Says("held the change", "init was killed"));
  }
}

TEST_F(Neighbours, CanEndEachOtherAndDoNoMore) {
  SKIP_UNLESS_MACHINE(
      GuaranteesAt(v1::REDUCED).contains(v1::PROCESSES_PROTECTED));
  scratch_.Write(
      "ws/wait.sh",
      "trap 'touch steered' USR1; echo $$ > pid; while :; do sleep 0.01; done");
  for (const char* level : {"FULL", "REDUCED"}) {
    ExtendEveryday(
        absl::StrCat("sandbox { minimum: ", level, " maximum: ", level, " }"));
    Live(R"sh(sleep 30 & host=$!; trap "kill $host" EXIT
        for how in 'kill $p' 'kill -- -$p' 'python3 -c "import os, signal; signal.pidfd_send_signal(os.pidfd_open($p), 9)"'; do
          rm -f pid; rp 'setsid bash wait.sh &'; await test -s pid
          no rp "kill -USR1 `cat pid`"; no rp 'kill -KILL $PPID; exit $?'; no rp "kill $host"
          rp "p=`cat pid`; kill -0 \$p && $how"; await rp "! kill -0 `cat pid`"
        done 2> /dev/null; test ! -e steered; bailiff resident stop a)sh");
  }
}

TEST_F(Neighbours, WhatIsTypedAfterCtrlZIsNotTheirs) {
  scratch_.Write("ws/type.py", R"(import os, pty, time
def wait_for(name):
    for _ in range(1000):
        if os.path.exists(name) and os.path.getsize(name): return
        time.sleep(0.01)
    raise SystemExit(name)
shell, keys = pty.fork()
if shell == 0: os.execvp("bash", ["bash", "--norc", "-i"])
os.write(keys, b"bailiff run --resident a -c 'echo > up; cat > got'; echo > back; sleep 0.5; read line; echo $line > mine\n")
wait_for("up"); os.write(keys, b"first\n"); wait_for("got"); os.write(keys, b"\x1a")
wait_for("back"); os.write(keys, b"second\n"); wait_for("mine")
os.write(keys, b"kill -KILL %1; wait; exit\nexit\n"); os.waitpid(shell, 0))");
  EXPECT_EQ(Live("python3 type.py; cat got mine"), "first\nsecond\n");
}

TEST_F(Neighbours, WhatTheBackgroundDoesIsJudgedAndToldWithTheNextResult) {
  ExtendEveryday("rule { verdict: DENY program: 'mkdir' }");
  EXPECT_THAT(
      Live(R"(echo CANARY > .env; echo 'until test -e go; do sleep 0.01; done
        mkdir made; cat .env > copy; echo evil > .envrc; touch tried; sleep 708' > later.sh
      rp 'sh later.sh &'; touch go; await test -e tried; test ! -e made -a ! -e .envrc; cat copy
      rp true; test -z "`rp true 2>&1`")"),
      Says("mkdir", "held the change", "earlier commands left running"));
}

TEST_F(Neighbours, TheAuditLogHasEachCommandOnce) {
  ExtendEveryday(absl::StrCat("audit { log: '", scratch_ / "out/log", "' }"));
  EXPECT_EQ(Live(R"(rp '(sleep 0.3; touch late) &'; await test -e late; rp true
      bailiff resident stop a; grep -c OUTCOME $OUT/log; grep EXEC $OUT/log | grep -c touch)"),
            "2\n1\n");
}

TEST_F(Neighbours, ARulesFilesServeOneCommand) {
  SKIP_UNLESS_MACHINE(
      GuaranteesAt(v1::REDUCED).contains(v1::PROCESSES_PROTECTED));
  ExtendEveryday(
      absl::StrCat("rule { verdict: ALLOW program: 'tail' files { read: '",
                   scratch_ / "out", "' } }"));
  Live(
      R"(echo CANARY > $OUT/secret; rp "A=CANARY tail -f $OUT/secret > /dev/null & echo \$! > pid"
      p=/proc/$(cat pid); rp "kill -0 `cat pid`"
      no rp "cat $OUT/secret $p/root$OUT/secret $p/fd/3 $p/environ"
      no rp "prlimit --pid $(cat pid) --nofile=5:5"
      no rp 'cat /proc/1/root/etc/hostname /proc/1/environ'; no rp "cat $p/mountinfo")");
}

TEST_F(Neighbours, ARulesNetworkServesOneCommand) {
  SKIP_UNLESS_MACHINE(
      GuaranteesAt(v1::REDUCED).contains(v1::PROCESSES_PROTECTED));
  ExtendEveryday(
      absl::StrCat("rule { verdict: ALLOW program: 'sleep' network { "
                   "allow_host: '127.0.0.1:",
                   hosts_port_, "' } }"));
  EXPECT_EQ(Live(R"(host_server; URL=127.0.0.1:$HOSTS/f
      rp "$GET $URL; $GET --noproxy '' -x \$http_proxy $URL; echo \$http_proxy > proxy; sleep 709 &"
      no rp "$GET $URL" 2> /dev/null; no rp "$GET --noproxy '' -x $(cat proxy) $URL" 2> /dev/null)"),
            "served\nserved\n");
}

TEST_F(Neighbours, NoCommandReachesTheControlSocket) {
  scratch_.Write("ws/knock.py", R"(import socket, sys, os
os.chdir(os.path.dirname(sys.argv[1]))
socket.socket(socket.AF_UNIX).connect("a.socket"))");
  for (const char* level : {"FULL", "REDUCED"}) {
    ExtendEveryday(absl::StrCat("files { write: '", scratch_ / "",
                                "' } sandbox { minimum: ", level,
                                " maximum: ", level, " }"));
    Live(
        R"(rp true; socket=$(find $OUT/.. -name a.socket); python3 knock.py $socket
        rp 'python3 -c 1'; no rp "python3 knock.py $socket"; bailiff resident stop a)");
  }
}

TEST_F(Neighbours, AJobProvesThatThePortIsItsOwn) {
  EXPECT_THAT(
      Live(
          R"(mkdir d; cp f d/g; r 'cd d'; idle=$(bailiff job start --resident a -- sleep 710)
      server=$(bailiff job start --resident a -- $SERVE $PORT)
      bailiff job wait $server --port $PORT --timeout 20s; r "$GET localhost:$PORT/g"
      no bailiff job wait $idle --port $PORT --timeout 100ms
      bailiff job stop $idle; bailiff resident stop a; bailiff job wait $server || echo "ended $?")"),
      Says("served", "ended 130"));
}

TEST_F(Neighbours, AJobTakesInputAndATerminal) {
  Live(
      R"(for how in --stdin --pty; do id=$(bailiff job start --resident a $how -- head -1)
      echo typed | bailiff job write $id; bailiff job wait $id; bailiff job logs $id | grep -q typed; done)");
}

}  // namespace
}  // namespace bailiff
