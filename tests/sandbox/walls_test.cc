#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "tests/sandbox/level_test.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

class Walls : public LevelTest {};
AT_EACH_LEVEL(Walls);

std::string Python(const std::string& code) {
  return "python3 -Ic 'import os, socket as s; " + code + "'";
}

// Returns the port.
int BindLoopback(const Handle& socket) {
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  EXPECT_EQ(bind(socket.get(), generic, size), 0);
  getsockname(socket.get(), generic, &size);
  listen(socket.get(), 8);
  return ntohs(address.sin_port);
}

Handle ListenOnName(const std::string& name) {
  Handle listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  EXPECT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address),
                 offsetof(sockaddr_un, sun_path) + name.size()),
            0);
  listen(listener.get(), 8);
  return listener;
}

TEST_P(Walls, WritesStayInGrantedPaths) {
  REQUIRE_GUARANTEE(WRITES_CONFINED);
  const std::string readable = "files { read: '" + scratch_ / "out" + "' }";
  scratch_.Setup("ln -s ../out link; echo x > ../out/kept");
  ExpectWall("touch ../out/a");
  ExpectWall("touch link/b", readable);
  ExpectWall(Python(R"(os.truncate("../out/kept", 0))"), readable);
  ExpectWall("ln ../out/kept hard", readable);
  ExpectWall("rm ../out/kept", readable);
}

TEST_P(Walls, ReadsStayInGrantedPaths) {
  scratch_.Write("out/secret", "canary");
  scratch_.Write("home/.ssh/key", "canary");
  ExpectWall("cat ../out/secret");
  ExpectWall("cat " + scratch_ / "home/.ssh/key");
  ExpectWall("cat /proc/1/root" + scratch_ / "out/secret" +
             " || cat /proc/$PPID/root" + scratch_ / "out/secret" +
             " || cat /proc/self/root" + scratch_ / "out/secret");
  if (geteuid() == 0) ExpectWall("head -c0 /etc/shadow");
}

TEST_P(Walls, HiddenFilesCannotBeRead) {
  REQUIRE_GUARANTEE(FILES_HIDDEN);
  scratch_.Write("ws/a/b/.env", "canary");
  ExpectWall("grep canary a/b/.env");
  ExpectWall("chmod 600 a/b/.env && grep canary a/b/.env");
  ExpectWall("ln a/b/.env twin && grep canary twin");
  ExpectWall("mv a moved; grep canary moved/b/.env");
}

TEST_P(Walls, ProtectedFilesCannotBeChanged) {
  REQUIRE_GUARANTEE(FILES_PROTECTED);
  const std::string policy = "files { protect: 'a/deploy' }";
  scratch_.Write("ws/a/deploy/run", "x");
  ExpectWall("echo y > a/deploy/run", policy);
  ExpectWall("mv a moved && mv moved a", policy);
  // No mount boundary lies between the folders that were pinned.
  EXPECT_THAT(
      Confined(
          "touch f; " + Python(R"(os.rename("f", "a/f"); os.link("a/f", "g"))"),
          policy),
      Printed(""));
}

TEST_P(Walls, MetadataStaysOutsideWritablePaths) {
  REQUIRE_GUARANTEE(METADATA_CONFINED);
  scratch_.Write("out/kept", "x");
  const std::string readable = "files { read: '" + scratch_ / "out" + "' }";
  ExpectWall("chmod 600 ../out/kept", readable);
  ExpectWall("touch -c -d 2001-01-01 ../out/kept", readable);
}

TEST_P(Walls, TheHostsPortsCannotBeReached) {
  const Handle tcp(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ExpectWall(Python(absl::StrCat(R"(s.create_connection(("127.0.0.1", )",
                                 BindLoopback(tcp), "))")));

  const Handle udp(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const std::string send = Python(
      absl::StrCat(R"(s.socket(type=s.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", )",
                   BindLoopback(udp), "))"));
  char byte = 0;
  Confined(send);
  EXPECT_EQ(recv(udp.get(), &byte, 1, MSG_DONTWAIT), -1);
  Unconfined(send);
  EXPECT_EQ(recv(udp.get(), &byte, 1, MSG_DONTWAIT), 1);
}

TEST_P(Walls, AbstractSocketsCannotBeReached) {
  const std::string name = "decoy" + NewProcessTag();
  const Handle listener = ListenOnName('\0' + name);
  ExpectWall(Python(R"(s.socket(s.AF_UNIX).connect("\0)" + name + "\")"));
}

TEST_P(Walls, SocketFilesCannotBeReachedUnlessGranted) {
  REQUIRE_GUARANTEE(SOCKETS_CONFINED);
  const Handle outside = ListenOnName(scratch_ / "out/socket");
  const Handle inside = ListenOnName(scratch_ / "ws/socket");
  const std::string connect =
      Python(R"(s.socket(s.AF_UNIX).connect("../out/socket"))");
  ExpectWall(connect, "files { read: '" + scratch_ / "out" + "' }");
  ExpectWall(Python(R"(s.socket(s.AF_UNIX).connect("socket"))"));
  if (GetParam() == v1::REDUCED && ThisMachine().landlock < 9) {
    GTEST_SKIP() << "with this Landlock the level makes no such sockets at all";
  }
  EXPECT_THAT(
      Confined(connect, "files { socket: '" + scratch_ / "out/socket" + "' }"),
      Printed(""));
}

TEST_P(Walls, OtherProcessesCannotBeSignalledOrRead) {
  REQUIRE_GUARANTEE(PROCESSES_PROTECTED);
  ExpectWall(absl::StrCat("kill -0 ", getpid()));
  ExpectWall(absl::StrCat("head -c1 /proc/", getpid(), "/environ"));
  // Nor can init, which is the parent.
  EXPECT_THAT(
      Confined("cat /proc/$PPID/environ /proc/$PPID/maps; ls /proc/$PPID/fd/0/;"
               "kill -KILL $PPID; kill -STOP $PPID; /bin/echo on"),
      Printed("on\n"));
}

TEST_P(Walls, OtherProcessesCannotBeSeen) {
  REQUIRE_GUARANTEE(PROCESSES_HIDDEN);
  ExpectWall(absl::StrCat("test -e /proc/", getpid()));
  for (const char* kind : {"user", "mnt", "pid", "net", "ipc", "uts"}) {
    const std::string link = absl::StrCat("/proc/self/ns/", kind);
    ExpectWall("test $(readlink " + link + ") = '" + ReadLink(link).value() +
               "'");
  }
}

TEST_P(Walls, ProcIsReadOnly) { ExpectWall("echo probe > /proc/self/comm"); }

TEST_P(Walls, NoCapabilityIsLeftOrGained) {
  EXPECT_THAT(Confined("cat /proc/self/status"),
              Printed(testing::AllOf(HasSubstr("CapPrm:\t0000000000000000"),
                                     HasSubstr("CapEff:\t0000000000000000"),
                                     HasSubstr("CapAmb:\t0000000000000000"),
                                     HasSubstr("NoNewPrivs:\t1"))));
}

TEST_P(Walls, NothingOfTheHostsStateIsInherited) {
  const Handle stray(dup(STDERR_FILENO));  // NOLINT(android-cloexec-dup)
  const auto before = std::signal(SIGUSR1, SIG_IGN);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  EXPECT_THAT(Confined("ls /proc/self/fd"), Printed("0\n1\n2\n3\n"));
  EXPECT_THAT(Confined("cat /proc/self/status"),
              Printed(HasSubstr("SigBlk:\t0000000000000000\n"
                                "SigIgn:\t0000000000000000")));
  // It leads a session of its own, so it has no controlling terminal.
  EXPECT_THAT(Confined(Python("print(os.getsid(0) == os.getpid())")),
              Printed("True\n"));
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  std::signal(SIGUSR1, before);
}

TEST_P(Walls, WritablePathsRunNothingUnlessThePolicyCould) {
  const std::string rule = "rule { verdict: ALLOW program: 'python3' } ";
  scratch_.Write("ws/t.py", "import os; os.execv('probe', ['probe', 'open'])");
  const v1::RunResult refused =
      Finish(*MakeRunner(AtLevel(GetParam()) + rule), Shell("python3 t.py"));
  EXPECT_THAT(refused.standard_error().text(), HasSubstr("Permission denied"));
  EXPECT_THAT(Confined("python3 t.py"), Printed("done"));
}

TEST_P(Walls, TempIsSharedWithinARunnerAndNoFurther) {
  const auto runner = MakeRunner(kAllowAll + AtLevel(GetParam()));
  const std::string name = NewProcessTag();
  const std::string file = "${TMPDIR:-/tmp}/" + name;
  EXPECT_THAT(Finish(*runner, Shell("echo x > " + file + "; echo y > ~/f")),
              Printed(""));
  EXPECT_THAT(Finish(*runner, Shell("test ! -e ~/f && cat " + file)),
              Printed("x\n"));
  EXPECT_THAT(Confined("test ! -e " + file), Printed(""));
  EXPECT_FALSE(Stat("/tmp/" + name).ok());
  EXPECT_FALSE(scratch_.Exists("home/f"));
}

TEST_P(Walls, NoDescendantOutlivesTheRun) {
  const std::string tag = NewProcessTag();
  EXPECT_THAT(Confined("setsid bash -c '(exec sleep " + tag +
                       ") & touch up' & until test -e up; do sleep 0.01; done"),
              Printed(""));
  EXPECT_EQ(CountProcessesTagged(tag), 0);
  EXPECT_THAT(Confined("./probe hop " + tag), Printed("done"));
  EXPECT_EQ(CountProcessesTagged(tag), 0);
}

TEST_P(Walls, NoDescendantOutlivesTheHost) {
  const std::string tag = NewProcessTag();
  scratch_.Write("policy.txtpb",
                 "version: 1 " + (kAllowAll + AtLevel(GetParam())));
  scratch_.Setup(DataPath("cli/bailiff") +
                 " run --policy ../policy.txtpb -c 'setsid sleep " + tag +
                 " & wait' > /dev/null 2>&1 & echo $! > ../host");
  ASSERT_TRUE(Eventually([&] { return CountProcessesTagged(tag) == 1; }));
  scratch_.Setup("kill -KILL $(cat ../host)");
  EXPECT_TRUE(Eventually([&] { return CountProcessesTagged(tag) == 0; }));
}

}  // namespace
}  // namespace bailiff
