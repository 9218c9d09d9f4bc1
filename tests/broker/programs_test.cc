// What programs need of the broker beyond the results of single calls.

#include <sys/wait.h>
#include <unistd.h>

#include "base/handle.h"
#include "tests/broker/brokered.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;

INSTANTIATE_TEST_SUITE_P(, Brokered, testing::Values(v1::FULL, v1::REDUCED),
                         [](auto& test) { return v1::Level_Name(test.param); });

TEST_P(Brokered, ChmodPassesOverASetUserIdFileAndNeverMakesOne) {
  Outside(
      "mkdir -m 755 d; touch d/old d/new; chmod 4755 d/old; chmod 755 d/new");
  Inside("chmod -R g+w d");
  EXPECT_EQ(Outside("stat -c %a d d/old d/new"), "775\n775\n775\n");
  EXPECT_NE(RunInside("chmod u+s d/new").exit_code(), 0);
  EXPECT_NE(RunInside("chmod 4755 d/old").exit_code(), 0);
  EXPECT_EQ(Outside("find d -perm -u+s"), "");
}

TEST_P(Brokered, ATerminalIsReadAndWrittenAsDevTty) {
  const auto runner = MakeRunner(kAllowAll + AtLevel(GetParam()));
  Jobs& jobs = runner->jobs();
  ASSERT_OK_AND_ASSIGN(const auto started,
                       jobs.StartJob(TextProto(
                           "terminal {} run { command: 'exec <&- >&-; read "
                           "line < /dev/tty; echo got $line > /dev/tty' }")));
  const std::string job = "job_id: '" + started.job().id() + "' ";
  ASSERT_OK(jobs.WriteInput(TextProto(job + R"(data: 'typed\r')")));
  ASSERT_OK(jobs.WaitJob(TextProto(job + "timeout_ms: 30000")));
  ASSERT_OK_AND_ASSIGN(const auto output, jobs.ReadOutput(TextProto(job)));
  EXPECT_THAT(output.data(), HasSubstr("got typed"));
  EXPECT_EQ(Inside("./caller open /dev/tty"), "/dev/tty: ENXIO\n");
}

// At REDUCED a process cannot stop being dumpable, and must work all the same.
TEST_P(Brokered, AProcessThatIsNotDumpableCanUseFiles) {
  EXPECT_EQ(Inside("mkdir d; cd d; ../caller undumpable files"),
            absl::StrCat("dumpable: ", GetParam() == v1::FULL ? "no" : "yes",
                         "\nmkdir: ok\ncreate: ok\nfchmod: ok\nopenat: ok\n"
                         "renameat: ok\n"));
  EXPECT_EQ(Outside("stat -c %a d/folder/moved"), "640\n");
}

constexpr char kPrivateOfProcess[] =
    "{environ,mem,maps,smaps,auxv,fd/{0..9},fdinfo/0,cwd,cwd/caller,root,"
    "root/dev/null}";

TEST_P(Brokered, OpensNothingOfInitsInProc) {
  const std::string opened = Inside(absl::StrCat(
      R"(threads=$(ls /proc/$PPID/task)
         test $(echo $threads | wc -w) -gt 1
         grep -qx bailiff-init /proc/$PPID/comm
         for thread in $threads; do
           for top in /proc/$thread /proc/$PPID/task/$thread /proc/self/../$thread; do
             ln -sfn $top link
             ./caller open {$top,link}/)",
      kPrivateOfProcess, "; done; done"));
  EXPECT_THAT(opened, HasSubstr("/environ: EACCES\n"));
  EXPECT_THAT(opened, Not(HasSubstr(": ok")));
}

TEST_P(Brokered, OpensNothingOfAHostProcessInProc) {
  // It has no capability that a command lacks, and ends with its input.
  ASSERT_OK_AND_ASSIGN(Pipe input, Pipe::Create());
  const std::string program = scratch_ / "ws/caller";
  const std::string folder = scratch_ / "ws";
  const pid_t other = fork();
  if (other == 0) {
    if (dup2(input.read.get(), 0) == 0 && chdir(folder.c_str()) == 0) {
      execl(program.c_str(), "caller", "idle", nullptr);
    }
    _exit(1);
  }
  ASSERT_TRUE(Eventually([&] { return scratch_.Exists("ws/idle"); }));
  const std::string attempt =
      absl::StrCat("./caller open /proc/", other, "{,/task/", other, "}/",
                   kPrivateOfProcess);
  EXPECT_THAT(Outside(attempt), HasSubstr("/environ: ok\n"));
  EXPECT_THAT(Inside(attempt), Not(HasSubstr(": ok")));
  input.write.Close();
  waitpid(other, nullptr, 0);
}

TEST_P(Brokered, ShowsCommandsTheirOwnProcesses) {
  EXPECT_THAT(Inside("ps -o args -p $$; ps ax > /dev/null"),
              HasSubstr("bash script.sh"));
  EXPECT_THAT(Inside("./caller open /proc/{self,$$}/{environ,maps,cwd/caller}"),
              Not(HasSubstr(": E")));
}

TEST_P(Brokered, NoCallIsInterruptedByTheEndOfAChild) {
  const std::string said = Inside("./caller signal CHLD plain 20000 100");
  EXPECT_THAT(said, testing::MatchesRegex(
                        "0 interrupted, 0 wrong, [0-9]{3,} signals\n"));
}

TEST_P(Brokered, NoCallIsInterruptedByAProfilerOrARestartingTimer) {
  for (const std::string timer : {"PROF plain", "ALRM restart"}) {
    EXPECT_THAT(Inside("./caller signal " + timer + " 5000 1000"),
                testing::StartsWith("0 interrupted, 0 wrong"));
  }
}

// Ruby ends a thread's wait with SIGVTALRM, and many a time-out is SIGALRM.
TEST_P(Brokered, ATimeOutStillEndsAWait) {
  for (const std::string name : {"ALRM", "VTALRM"}) {
    EXPECT_EQ(Inside("./caller time-out " + name), "read: EINTR\n");
  }
}

// Their handlers of SIGCHLD are given SA_RESTART, which they did not ask for.
// The broker closes its own copy of a descriptor only after giving it.
TEST_P(Brokered, AFileThatWasClosedIsNeitherLockedNorBusy) {
  scratch_.Write("ws/closes.py", R"(
import fcntl, os, struct
whole = struct.pack('hhqqi', fcntl.F_WRLCK, 0, 0, 0, 0)
os.mkfifo('fifo')
open('lock', 'w').close()
for _ in range(1500):
    for lock in (lambda f: fcntl.flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB),
                 lambda f: fcntl.fcntl(f, fcntl.F_OFD_SETLK, whole)):
        first, second = os.open('lock', os.O_RDWR), os.open('lock', os.O_RDWR)
        lock(second)
        os.close(second)
        lock(first)
        os.close(first)
    os.close(os.open('fifo', os.O_RDONLY | os.O_NONBLOCK))
    try:
        os.open('fifo', os.O_WRONLY | os.O_NONBLOCK)
        print('the FIFO had a reader')
    except OSError:
        pass
)");
  EXPECT_EQ(Inside("python3 closes.py; cp /bin/true program\n"
                   "for i in {1..100}; do : >> program; ./program; done"),
            "");
}

TEST_P(Brokered, ShellsStillWaitAndRead) {
  scratch_.Write("ws/waits.sh", R"(
      for i in 1 2 3 4 5 6 7 8; do (: > f$i; exit $i) & last=$!; done
      wait $last; echo $?; wait
      (sleep 0.05; echo line) | { sleep 0.01 & read text; echo $text; }
      trap : USR1
      sleep 30 & long=$!
      (while kill -USR1 $$; do sleep 0.1; done) 2> /dev/null & sender=$!
      wait $long; test $? -gt 128 && echo woken
      kill $long $sender)");
  for (const std::string shell : {"bash", "dash"}) {
    EXPECT_EQ(Inside(shell + " waits.sh"), "8\nline\nwoken\n") << shell;
  }
}

// It waits for a job slot or a child at once, and needs to be woken by either.
TEST_P(Brokered, MakeStillSharesItsJobSlots) {
  scratch_.Write("ws/Makefile",
                 "all: sub1 sub2 sub3\n"
                 "sub%: ; +@$(MAKE) -s $(addprefix out$*-,$(shell seq 20))\n"
                 "out%: ; @touch $@\n");
  EXPECT_EQ(Inside("make -s -j2; ls out* | wc -l"), "60\n");
}

}  // namespace
}  // namespace bailiff
